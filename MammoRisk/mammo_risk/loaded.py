"""An image as the Slicer module sends it: a file, or a volume's voxels and the file behind them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from latent_common.errors import InputError
from latent_common.files import is_dicom
from latent_common.itk_files import read_geometry
from latent_common.pictures import is_picture
from mammo_risk.images.mammogram import SAME_PICTURE, Mammogram, likeness
from mammo_risk.images.origin import Origin
from mammo_risk.images.reading import from_loaded_volume, read_mammogram


@dataclass(frozen=True)
class Loaded:
    name: str
    file: str | None
    voxels: np.ndarray | None = None
    voxel_spacing_mm: tuple[float, ...] = ()
    known: dict[str, Any] | None = None
    """What `facts` gave before. A saved scene keeps it, and may travel without its files."""
    volume_shape: tuple[int, ...] = ()
    """Of a 3-D volume, whose voxels are not sent."""

    def read(self, negative_will_do: bool = False) -> Mammogram:
        if self.volume_shape:
            if self.file and Path(self.file).is_file() and is_dicom(Path(self.file)):
                read_mammogram(self.file)  # Its tags may give a better reason to refuse it.
            return Mammogram(np.broadcast_to(0, self.volume_shape))
        if self.voxels is None:
            return read_mammogram(self.file or "")
        source = Path(self.file) if self.file else None
        mammogram = from_loaded_volume(self.voxels, self.voxel_spacing_mm, source)
        known = self.known
        if known is None or mammogram.origin.instance == known["origin"]["instance"]:
            return mammogram.named(self.name)
        if known["is_negative"] and not negative_will_do:
            raise InputError("Slicer holds this image as a negative, and its DICOM file is gone.")
        pixels = Mammogram.from_voxels(self.voxels, self.voxel_spacing_mm).pixels
        return Mammogram(
            -pixels.astype(np.float32) if known["is_negative"] else pixels,
            known["spacing_mm"] and tuple(known["spacing_mm"]),
            known["spacing_source"],
            tuple(known["flags"]),
            replace(Origin(**known["origin"]), exclusions=tuple(known["origin"]["exclusions"])),
            known["tone"],
        )

    def facts(self, mammogram: Mammogram) -> dict[str, Any] | None:
        """What only its DICOM file can tell of the image. None for other formats."""
        if not mammogram.origin.instance:
            return None
        is_negative = False
        if self.voxels is not None:
            held = Mammogram.from_voxels(self.voxels, self.voxel_spacing_mm).pixels
            is_negative = likeness(held, mammogram.pixels) < 0
        names = ("spacing_mm", "spacing_source", "flags", "origin", "tone")
        return {"is_negative": is_negative, **{name: getattr(mammogram, name) for name in names}}

    def dicom_file(self) -> Path:
        """The file that the volume came from, provided that it still shows the same picture."""
        if self.known is None:
            raise InputError("The image did not come from DICOM, so nothing can refer to it.")
        path = Path(self.file or "")
        stored = read_mammogram(path) if path.is_file() else None
        if stored is None or stored.origin.instance != self.known["origin"]["instance"]:
            raise InputError(
                "Its DICOM file is not on this computer. Import it in the DICOM module."
            )
        if likeness(stored.pixels, self.read().pixels) < SAME_PICTURE:
            raise InputError("The volume was changed in Slicer, and no longer fits its DICOM file.")
        return path

    def as_volume(self, mammogram: Mammogram) -> dict[str, Any]:
        """A file's voxels and their place, so that Slicer can show formats that it cannot read."""
        if self.voxels is not None:
            return {}
        path = Path(self.file or "")
        rows, columns = mammogram.spacing_mm or (1, 1)
        has_geometry = not (is_picture(path) or is_dicom(path))
        matrix, size = (has_geometry and read_geometry(path)) or (
            np.diag([columns, rows, 1.0, 1.0]),
            (*mammogram.pixels.shape[::-1], 1),
        )
        native = mammogram.pixels.astype(mammogram.pixels.dtype.newbyteorder("="), copy=False)
        window = np.nanpercentile(native[::8, ::8], (0.1, 99.9)).tolist()  # As Slicer's own.
        return {"voxels": native.reshape(size[::-1]), "index_to_lps": matrix, "window": window}
