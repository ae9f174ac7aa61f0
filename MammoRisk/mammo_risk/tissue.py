"""The four classes of the density model, as every output names and draws them."""

from dataclasses import dataclass

BACKGROUND, FATTY, DENSE, PECTORAL = range(4)

_CONTEXT = "Segmentation category and type - DICOM master list"
_NO_CODE = "^^"


@dataclass(frozen=True)
class Segment:
    label: int
    id: str
    name: str
    color: tuple[float, float, float]
    category_code: str
    type_code: str

    @property
    def terminology(self) -> str:
        """As Slicer serialises it. Tissue takes an anatomic region; a structure is one."""
        where = "SCT^76752008^Breast" if self.category_code == _TISSUE else _NO_CODE
        region = ["Anatomic codes - DICOM master list", where, _NO_CODE]
        return "~".join([_CONTEXT, self.category_code, self.type_code, _NO_CODE, *region])


_TISSUE = "SCT^85756007^Tissue"
_STRUCTURE = "SCT^123037004^Anatomical Structure"
_PECTORALIS = "SCT^60005003^Pectoralis major muscle"
SEGMENTS = (
    Segment(FATTY, "fatty", "Fatty tissue", (0.9, 0.8, 0.4), _TISSUE, "SCT^248300009^Body fat"),
    # Slicer's dictionaries have no code for fibroglandular tissue, so this is tissue of the breast.
    Segment(DENSE, "dense", "Dense tissue", (1.0, 0.0, 0.0), _TISSUE, _TISSUE),
    Segment(PECTORAL, "pectoral", "Pectoral muscle", (0.3, 0.55, 1.0), _STRUCTURE, _PECTORALIS),
)
