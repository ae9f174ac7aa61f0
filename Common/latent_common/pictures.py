"""Reading ordinary picture files as grey arrays."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile

from latent_common.errors import InputError
from latent_common.files import writing
from latent_common.limits import MOST_PIXELS, TooLarge, refuse_above

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".bmp")


def is_picture(path: Path) -> bool:
    """Whether the format holds no trustworthy geometry: a dpi tag describes print, not anatomy."""
    return path.suffix.lower() in PICTURE_SUFFIXES


def read_picture(path: Path) -> np.ndarray:
    """Rows by columns, top row first."""
    try:
        # Pillow warns from 89 megapixels, which a scanned film may have.
        quietly = warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)
        with quietly, Image.open(path) as picture:
            refuse_above(MOST_PIXELS, picture.width * picture.height, "The image", "pixels")
            if getattr(picture, "n_frames", 1) > 1:
                raise InputError("The file holds several pages. Save each as its own image.")
            array = _all_bits(picture, path)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise TooLarge(f"The image has more pixels than the limit of {MOST_PIXELS:,}.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError("The file cannot be read as an image: it may be damaged.") from error
    return as_grey(array) if array.ndim == 3 else array


def _all_bits(picture: ImageFile.ImageFile, path: Path) -> np.ndarray:
    # Of 16-bit colour Pillow keeps the high bytes, which leaves 12-bit data 16 greys.
    if picture.mode in ("RGB", "RGBA") and ";16" in str(picture.tile) and picture.format != "BMP":
        from latent_common.itk_files import read_image, voxels

        return voxels(read_image(path))[0]
    is_indexed = picture.mode in ("P", "PA", "CMYK", "1")
    return np.asarray(picture.convert("RGB") if is_indexed else picture)


def as_grey(array: np.ndarray) -> np.ndarray:
    """Drop the last axis of a grey image that was saved as RGB or with transparency."""
    if array.shape[-1] < 3:
        return array[..., 0]
    sample = array[..., :3].reshape(-1, 3)[::7].astype(np.float32)
    if np.mean(np.ptp(sample, axis=1) > 0.1 * sample.max()) > 0.05:
        raise InputError("This is a colour picture, and a grey medical image is needed.")
    return array[..., 1]


def write_picture(
    path: str | Path, picture: Image.Image | np.ndarray, quickly: bool = False
) -> None:
    """Save a picture, or an array from 0 to 1, in the format that the name gives."""
    if not is_picture(Path(path)):
        raise InputError(f"{Path(path).name} must be named as a picture, such as .png.")
    if isinstance(picture, np.ndarray):
        picture = Image.fromarray((picture * 255).round().astype(np.uint8))
    with writing(path) as draft:
        picture.save(draft, compress_level=1 if quickly else 6)
