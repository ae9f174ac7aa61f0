"""`import SampleData`. Only `file:` addresses are fetched."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

import slicer

_sources: dict[str, "SampleDataSource"] = {}


class SampleDataSource:
    """Each per-file field ends up as a sequence with one entry for each address."""

    def __init__(self, uris: Any, **fields: Any) -> None:
        self.sampleName = fields.pop("sampleName")
        self.customDownloader = fields.pop("customDownloader")
        self.thumbnailFileName = fields.pop("thumbnailFileName")
        self.loadFileProperties = fields.pop("loadFileProperties") or {}
        single = isinstance(uris, str)
        self.uris = [uris] if single else uris
        count = len(self.uris)  # Like the desktop, this fails when there is no address.

        def per_file(name: str, may_be_shared: tuple[type, ...]) -> Any:
            value = fields[name]
            values = [value] * count if single or isinstance(value, may_be_shared) else value
            if len(values) != count:
                raise ValueError(f"{name} needs one entry for each of the uris")
            return values

        self.fileNames = per_file("fileNames", ())
        self.nodeNames = per_file("nodeNames", (type(None),))
        self.loadFiles = per_file("loadFiles", (type(None),))
        self.checksums = per_file("checksums", (type(None),))
        self.loadFileTypes = per_file("loadFileTypes", (type(None), str))


class SampleDataLogic:
    @staticmethod
    def registerCustomSampleDataSource(
        category: str = "Custom",
        sampleName: str | None = None,
        uris: Any = None,
        fileNames: Any = None,
        nodeNames: Any = None,
        customDownloader: Callable[[SampleDataSource], Any] | None = None,
        thumbnailFileName: str | None = None,
        loadFileTypes: Any = None,
        loadFiles: Any = None,
        loadFileProperties: dict[str, Any] | None = None,
        checksums: Any = None,
    ) -> None:
        source = SampleDataSource(
            uris,
            sampleName=sampleName,
            fileNames=fileNames,
            nodeNames=nodeNames,
            customDownloader=customDownloader,
            thumbnailFileName=thumbnailFileName,
            loadFileTypes=loadFileTypes,
            loadFiles=loadFiles,
            loadFileProperties=loadFileProperties,
            checksums=checksums,
        )
        _sources.setdefault(source.sampleName, source)

    def sourceForSampleName(self, sampleName: str) -> SampleDataSource | None:
        return _sources.get(sampleName)

    def downloadFromSource(self, source: SampleDataSource) -> list[Any]:
        """Ignores `customDownloader`: on the desktop only the sample's button calls that."""
        named = any(source.nodeNames)
        results, unnamed_files = [], []
        for index, uri in enumerate(source.uris):
            path = _fetch(uri, source.fileNames[index])
            wanted = source.loadFiles[index] is not False
            name = source.nodeNames[index] if named or not wanted else Path(path).stem
            if not name:
                unnamed_files.append(path)
            elif not wanted:
                results.append(path)
            else:
                properties = {**source.loadFileProperties, "name": name}
                results.append(_load(path, source.loadFileTypes[index], properties))
        return results or unnamed_files


def _fetch(uri: str, file_name: str | None) -> str:
    address = urlparse(uri)
    if address.scheme != "file":
        raise ValueError(f"The test host fetches only file: addresses, not {uri}")
    original = Path(url2pathname(address.path))
    cached = Path(slicer.app.cachePath) / (file_name or original.name)
    if not cached.exists():
        shutil.copyfile(original, cached)
    return cached.as_posix()


def _load(path: str, file_type: str | None, properties: dict[str, Any]) -> Any:
    node = slicer.util.loadNodeFromFile(path, file_type or "VolumeFile", properties)
    # A sample does not remember the file that it came from.
    slicer.mrmlScene.RemoveNode(node.GetStorageNode())
    node.SetAndObserveStorageNodeID(None)
    return node


def downloadSamples(sampleName: str) -> list[Any]:
    source = _sources.get(sampleName)
    return SampleDataLogic().downloadFromSource(source) if source else []


def downloadSample(sampleName: str) -> Any:
    return downloadSamples(sampleName)[0]
