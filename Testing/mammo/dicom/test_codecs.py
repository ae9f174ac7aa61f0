"""Each transfer syntax gives the pixels that were stored, or a refusal that names it."""

import io
from pathlib import Path

import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import encaps, uid

from dicom_files import with_frame
from latent_common.errors import InputError
from mammo_risk.analysis import analyze
from mammo_risk.images.reading import read_mammogram

LOSSLESS = [
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
]


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda syntax: syntax.keyword)
def test_each_lossless_codec_gives_the_same_pixels(write, check, pixels, syntax):
    for bits, lowest in ((12, 0), (16, 0), (12, -2048), (16, -32768)):
        stored = pixels * (2**bits - 1) // 255 + lowest
        assert np.array_equal(read_mammogram(write(stored, bits, syntax=syntax)).pixels, stored)
    check(write(4095 - pixels * 16, 12, "MONOCHROME1", syntax, RescaleSlope=2, RescaleIntercept=-9))


def test_12_bit_jpeg(write, check):
    check(write(syntax=uid.JPEGExtended12Bit))


@pytest.mark.parametrize("syntax", [uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K])
@pytest.mark.parametrize("lowest", [0, -2048])
def test_high_throughput_jpeg_2000(write, syntax, lowest):
    """The file holds the unsigned ramp, compressed losslessly by OpenJPH's ojph_compress."""
    ramp = np.add.outer(np.arange(256) * 12, np.arange(64) * 16) + lowest
    frame = bytearray(Path(__file__).with_name("ramp.j2c").read_bytes())
    if lowest:
        frame[42] |= 0x80  # Signed, the same coefficients are not shifted up by half the range.
    assert np.array_equal(read_mammogram(with_frame(write(ramp), frame, syntax)).pixels, ramp)
    with pytest.raises(InputError, match=r"High-Throughput.*cannot be decoded"):
        read_mammogram(with_frame(write(ramp), frame[:400], syntax))


def test_8_bit_jpeg_of_grey_saved_as_colour(write, pixels):
    colour, frame = np.dstack([pixels] * 3).astype(np.uint8), io.BytesIO()
    Image.fromarray(colour).save(frame, "JPEG", quality=100, subsampling="4:2:2")
    path, tags = write(colour, 8, "RGB"), {"PhotometricInterpretation": "YBR_FULL_422"}
    with_frame(path, frame.getvalue(), uid.JPEGBaseline8Bit, **tags)
    assert np.abs(read_mammogram(path).pixels - pixels).max() <= 2


@pytest.mark.filterwarnings("ignore:The pixel data is")
def test_bytes_after_the_image_are_no_second_frame(write, pixels):
    dataset = pydicom.dcmread(path := write(pixels))
    dataset.PixelData += bytes(len(dataset.PixelData))
    dataset.save_as(path)
    assert np.array_equal(read_mammogram(path).pixels, pixels)


def test_rle_of_8_bits_and_of_grey_saved_as_colour(write, pixels):
    for stored, photometric in ((pixels, "MONOCHROME2"), (np.dstack([pixels] * 3), "RGB")):
        path = write(stored, 8, photometric, uid.RLELossless)
        assert np.array_equal(read_mammogram(path).pixels, pixels)


def test_a_file_without_its_preamble(tmp_path, write, pixels):
    dataset = pydicom.dcmread(write())
    del dataset.file_meta
    dataset.preamble = None
    dataset.save_as(tmp_path / "old.dcm")
    assert np.array_equal(read_mammogram(tmp_path / "old.dcm").pixels, pixels * 16)


@pytest.mark.parametrize("syntax", LOSSLESS[3:], ids=lambda syntax: syntax.keyword)
def test_a_failed_decode_is_refused_and_names_the_codec(write, syntax):
    dataset = pydicom.dcmread(path := write(syntax=syntax))
    frame = encaps.get_frame(dataset.PixelData, 0, number_of_frames=1)
    dataset.PixelData = encaps.encapsulate([frame[: len(frame) // 4 * 2]])
    dataset.save_as(path)
    with pytest.raises(InputError, match="cannot be decoded") as refusal:
        read_mammogram(path)
    assert syntax.name in str(refusal.value)


def test_an_unknown_codec_is_named_and_zeros_are_never_scored(write, pixels):
    dataset = pydicom.dcmread(path := write(syntax=uid.RLELossless))
    dataset.file_meta.TransferSyntaxUID = uid.MPEG2MPML
    dataset.save_as(path)
    with pytest.raises(InputError, match="MPEG2"):
        read_mammogram(path)
    with pytest.raises(InputError, match="blank"):
        analyze(read_mammogram(write(pixels * 0)))
