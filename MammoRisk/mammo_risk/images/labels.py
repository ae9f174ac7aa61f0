"""Tissue label maps on disk."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from latent_common.errors import InputError, naming
from latent_common.files import is_dicom, writing
from latent_common.pictures import is_picture, read_picture
from mammo_risk.images.reading import read_itk_image
from mammo_risk.tissue import SEGMENTS

_AS_GREYS = (64, 128, 192, 255)
_PARAMETERS, _REFERENCE = "Segmentation_ConversionParameters", "Reference image geometry"
_FLIP_RAS_LPS = np.diag([-1.0, -1, 1, 1])


def read_labels(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """A mask of the image's size: classes 0-3, the greys 64, 128, 192, 255, or a `.seg.nrrd`."""
    with naming(path):
        mask, is_named = (
            (read_picture(path), False) if is_picture(path) else _read_label_volume(path, shape)
        )
        if mask.shape != shape:
            raise InputError(f"The mask's size, {mask.shape[::-1]}, is not the image's.")
        values = np.unique(mask)
        if len(values) < 2 or (values.max() == 1 and not is_named):
            raise InputError("The mask is blank or binary. It must tell fatty from dense tissue.")
        for coding in ((0, 1, 2, 3), _AS_GREYS):
            if np.isin(values, coding).all():
                return np.searchsorted(coding, mask).astype(np.uint8)
        raise InputError("A mask holds the values 0, 1, 2, 3 or 64, 128, 192, 255, and no others.")


def _read_label_volume(path: Path, shape: tuple[int, ...]) -> tuple[np.ndarray, bool]:
    """Also whether the file names its segments, so that one alone is a breast all of fat."""
    from latent_common.itk_files import voxels

    image = read_itk_image(path)
    fields = {key: image.GetMetaData(key) for key in image.GetMetaDataKeys()}
    stored = voxels(_on_reference_grid(image, fields.get(_PARAMETERS, ""), shape))
    prefixes = {
        value: key.removesuffix("ID") for key, value in fields.items() if key.endswith("_ID")
    }
    if not prefixes:
        return stored.squeeze(), False
    # Editing renumbers labels and moves segments between layers; only their ids stay.
    layers = stored.reshape(*stored.shape[:3], -1)
    labels = np.zeros(stored.shape[:3], np.uint8)
    for segment in SEGMENTS:
        if prefix := prefixes.get(segment.id):
            layer = layers[..., int(fields[f"{prefix}Layer"])]
            labels[layer == int(fields[f"{prefix}LabelValue"])] = segment.label
    return labels.squeeze(), True


def _on_reference_grid(image: Any, parameters: str, shape: tuple[int, ...]) -> Any:
    """Slicer may save a segmentation cropped or oversampled, with its image's grid in a field."""
    import SimpleITK as sitk

    from latent_common.itk_files import to_image

    if not (found := re.search(rf"{_REFERENCE}\|((?:[-+.\de]+;){{22}})", parameters)):
        return image
    numbers = np.array(found[1].split(";")[:-1], float)
    matrix = _FLIP_RAS_LPS @ numbers[:16].reshape(4, 4)
    first, last = numbers[16:].astype(int).reshape(3, 2).T
    size = tuple((last - first + 1)[::-1].tolist())
    if image.GetDimension() != 3 or tuple(count for count in size if count != 1) != shape:
        return image
    matrix[:3, 3] += matrix[:3, :3] @ first
    grid = to_image(np.zeros(size, np.uint8), matrix)
    return sitk.Resample(image, grid, interpolator=sitk.sitkNearestNeighbor)


def write_labels(path: Path, labels: np.ndarray, source: Path) -> None:
    """Write a Slicer segmentation that lies on `source` when both are loaded."""
    import SimpleITK as sitk

    from latent_common.itk_files import read_geometry, to_image

    size: tuple[int, ...] = (*labels.shape[::-1], 1)
    if is_dicom(source):
        from mammo_risk.images.dicom import placement

        matrix = placement(source)
    else:
        matrix, size = read_geometry(source) or (np.eye(4), size)
    image = to_image(labels.reshape(size[::-1]), matrix)
    extent = " ".join(f"0 {count - 1}" for count in size)
    to_ras = _FLIP_RAS_LPS @ matrix
    geometry = ";".join([*(repr(float(value)) for value in to_ras.flat), *extent.split()])
    fields = {
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ContainedRepresentationNames": "Binary labelmap|",
        "Segmentation_ReferenceImageExtentOffset": "0 0 0",
        _PARAMETERS: f"{_REFERENCE}|{geometry};|&",
    }
    for index, segment in enumerate(SEGMENTS):
        properties = {
            "ID": segment.id,
            "Name": segment.name,
            "Color": " ".join(map(str, segment.color)),
            "LabelValue": str(segment.label),
            "Layer": "0",
            "Extent": extent,
            "Tags": f"TerminologyEntry:{segment.terminology}|",
        }
        fields |= {f"Segment{index}_{name}": value for name, value in properties.items()}
    for key, value in fields.items():
        image.SetMetaData(key, value)
    with writing(path) as draft:
        try:
            sitk.WriteImage(image, str(draft), useCompression=True, compressionLevel=1)
        except RuntimeError as error:
            raise OSError("the disk may be full or read-only") from error
