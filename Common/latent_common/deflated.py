"""DICOM in the deflated transfer syntax, which pydicom and ITK unpack whole to read any tag."""

import io
import zlib
from pathlib import Path

from pydicom.filereader import read_dataset, read_preamble
from pydicom.uid import DeflatedExplicitVRLittleEndian

from latent_common.limits import MOST_DEFLATED_TAG_BYTES, TooLarge, refuse_above

_PIXEL_GROUP = 0x7FE0
_MOST_BYTES_A_PIXEL = 4


def refuse_huge_deflated(path: Path, most_pixels: int) -> None:
    """By the size that the tags state, then by what the file holds, unpacked a piece at a time."""
    with path.open("rb") as file:
        read_preamble(file, force=True)
        meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
        if meta.get("TransferSyntaxUID") != DeflatedExplicitVRLittleEndian:
            return
        stream = zlib.decompressobj(-zlib.MAX_WBITS)

        def piece() -> bytes:
            packed = stream.unconsumed_tail
            packed += file.read(MOST_DEFLATED_TAG_BYTES - len(packed))
            return stream.decompress(packed, MOST_DEFLATED_TAG_BYTES)

        tags = read_dataset(
            io.BytesIO(piece()), False, True, stop_when=lambda tag, *_: tag.group == _PIXEL_GROUP
        )
        pixels = tags.get("Rows", 0) * tags.get("Columns", 0) * (tags.get("NumberOfFrames") or 1)
        refuse_above(most_pixels, pixels, "The image", "pixels")
        room = _MOST_BYTES_A_PIXEL * pixels
        for unpacked in iter(piece, b""):
            if (room := room - len(unpacked)) < 0:
                raise TooLarge(
                    "Beside its pixels, the file unpacks to more than the limit of "
                    f"{MOST_DEFLATED_TAG_BYTES:,} bytes."
                )
