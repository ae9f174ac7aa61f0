"""Registering bundled files in the Sample Data module."""

import hashlib
from collections.abc import Mapping
from pathlib import Path


def registerSample(name: str, files: Mapping[str, Path], thumbnail: Path) -> None:
    """`files` maps each node's name to its file. Registering again does nothing."""
    import SampleData

    if SampleData.SampleDataLogic().sourceForSampleName(name):
        return
    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        category="LatentImaging",
        sampleName=name,
        uris=[path.resolve().as_uri() for path in files.values()],
        fileNames=[path.name for path in files.values()],
        # Slicer caches by file name, and only a checksum tells it that a sample has changed.
        checksums=[f"SHA256:{hashlib.sha256(p.read_bytes()).hexdigest()}" for p in files.values()],
        nodeNames=list(files),
        loadFileTypes=["TableFile" if p.suffix == ".csv" else "VolumeFile" for p in files.values()],
        thumbnailFileName=str(thumbnail),
        # Otherwise Slicer stacks numbered files into one volume.
        loadFileProperties={"singleFile": True},
    )
