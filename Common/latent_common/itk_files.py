"""Reading and writing through SimpleITK."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from latent_common.errors import InputError


def read_image(*paths: Path) -> sitk.Image:
    """Read one file, or stack the files of a series."""
    try:
        return sitk.ReadImage([str(path) for path in paths] if paths[1:] else str(paths[0]))
    except RuntimeError as error:
        raise InputError("The file cannot be read as an image: it may be damaged.") from error


def read_geometry(path: Path) -> tuple[np.ndarray, tuple[int, ...]] | None:
    """Index-to-LPS matrix and (i, j, k) size from the header; None if ITK lacks the format."""
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
    except RuntimeError:
        return None
    _refuse_series(reader.GetSize())
    return index_to_lps(reader), (*reader.GetSize(), 1)[:3]


def index_to_lps(image: sitk.Image | sitk.ImageFileReader) -> np.ndarray:
    """The 4x4 matrix from (i, j, k) to millimetres, for an image of any dimension."""
    count = image.GetDimension()
    axes = np.reshape(image.GetDirection(), (count, count)) * image.GetSpacing()
    used = min(count, 3)
    matrix = np.eye(4)
    matrix[:used, :used] = axes[:used, :used]
    matrix[:used, 3] = image.GetOrigin()[:used]
    return matrix


def voxels(image: sitk.Image) -> np.ndarray:
    """The array as Slicer holds it: (k, j, i), then the colour axis if there is one."""
    size = (*image.GetSize(), 1)
    _refuse_series(size)
    if "complex" in image.GetPixelIDTypeAsString():
        raise InputError("The voxels are complex numbers. Save the magnitude image.")
    components = image.GetNumberOfComponentsPerPixel()
    colour = (components,) if components > 1 else ()
    return sitk.GetArrayFromImage(image).reshape(*size[2::-1], *colour)


def _refuse_series(size: tuple[int, ...]) -> None:
    if np.prod(size[3:]) > 1:
        raise InputError(f"The file is a series of {np.prod(size[3:])} volumes, not one image.")


def to_image(array: np.ndarray, matrix: np.ndarray) -> sitk.Image:
    """A 3-D image from a (k, j, i) array and its index-to-LPS matrix."""
    image = sitk.GetImageFromArray(array)
    spacing = np.linalg.norm(matrix[:3, :3], axis=0)
    image.SetSpacing(spacing.tolist())
    image.SetDirection((matrix[:3, :3] / spacing).ravel().tolist())
    image.SetOrigin(matrix[:3, 3].tolist())
    return image
