"""Decoding DICOM pixels, with a pydicom plug-in for the codecs that it lacks or is slow in.

pydicom's own choices serve the rest: Pillow for JPEG 2000 and 8-bit JPEG, pyjpegls for JPEG-LS.
"""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate
from pydicom.pixels import apply_color_lut, get_decoder, pixel_array
from pydicom.pixels.decoders.base import DecodeRunner

from latent_common.errors import InputError

_PLUGIN = "latent-imaging"
_THROUGH_ITK = (
    uid.JPEGExtended12Bit,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.HTJ2K,
)
_OURS = (uid.RLELossless, *_THROUGH_ITK)
_END_OF_IMAGE = b"\xff\xd9"


def stored_values(tags: Dataset) -> np.ndarray:
    """The pixels as stored, or the palette's colours: not rescaled, and not inverted."""
    syntax = tags.file_meta.TransferSyntaxUID
    try:
        plugin = _PLUGIN if syntax in _OURS else ""
        stored = pixel_array(tags, decoding_plugin=plugin, allow_excess_frames=False)
        is_indexed = tags.PhotometricInterpretation == "PALETTE COLOR"
        return apply_color_lut(stored, tags) if is_indexed else stored
    except NotImplementedError as error:
        raise InputError(
            f"The pixels are in {syntax.name}, which is not supported. Export them uncompressed."
        ) from error
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"The pixels, in {syntax.name}, cannot be decoded: the file may be damaged."
        ) from error


@contextlib.contextmanager
def as_file(tags: Dataset) -> Iterator[Path]:
    """For ITK, which reads only files. The folder is private to the user."""
    with tempfile.TemporaryDirectory() as folder:
        tags.save_as(path := Path(folder, "image.dcm"), enforce_file_format=True)
        yield path


def is_available(syntax: str) -> bool:
    """Asked by pydicom of each plug-in."""
    return syntax in _OURS


def _decode_rle(frame: bytes, runner: DecodeRunner) -> bytes:
    """Each byte of each colour is a PackBits segment, which Pillow unpacks in C."""
    count, *starts = np.frombuffer(frame, "<u4", 16).tolist()
    shape = (runner.samples_per_pixel, runner.rows * runner.columns, runner.bits_allocated // 8)
    if count != shape[0] * shape[2]:
        raise ValueError("the number of RLE segments does not suit the pixel type")
    planes = np.empty(shape, np.uint8)
    for index, stop in enumerate([*starts[1:count], len(frame)]):
        # As one line, since some encoders let a run pass the end of a row.
        line = Image.frombytes("L", (shape[1], 1), frame[starts[index] : stop], "packbits", "L")
        colour, byte = divmod(index, shape[2])
        planes[colour, :, -1 - byte] = np.asarray(line)[0]
    runner.set_option("planar_configuration", 1)
    return planes.tobytes()


def _decode_with_itk(frame: bytes, runner: DecodeRunner) -> bytes:
    """ITK gets the frame without the tags that would make it rescale or invert."""
    from latent_common.itk_files import read_image, voxels

    if _END_OF_IMAGE not in frame.rstrip(b"\0")[-16:]:
        raise ValueError("the image is cut short")  # ITK would fill the rest with grey.
    bare = Dataset()
    bare.file_meta = FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = runner.transfer_syntax
    bare.SOPClassUID, bare.SOPInstanceUID = uid.SecondaryCaptureImageStorage, uid.generate_uid()
    bare.Rows, bare.Columns = runner.rows, runner.columns
    bare.SamplesPerPixel = runner.samples_per_pixel
    bare.PhotometricInterpretation = "MONOCHROME2" if runner.samples_per_pixel == 1 else "RGB"
    bare.BitsAllocated, bare.BitsStored = runner.bits_allocated, runner.bits_stored
    bare.HighBit, bare.PixelRepresentation = runner.bits_stored - 1, runner.pixel_representation
    bare.PixelData = encapsulate([frame])
    bare["PixelData"].VR = "OB"
    with as_file(bare) as path:
        values = voxels(read_image(path))
    runner.set_option("planar_configuration", 0)
    return values.astype(runner.pixel_dtype, copy=False).tobytes()


get_decoder(uid.RLELossless).add_plugin(_PLUGIN, (__name__, _decode_rle.__name__))
for _syntax in _THROUGH_ITK:
    get_decoder(_syntax).add_plugin(_PLUGIN, (__name__, _decode_with_itk.__name__))
