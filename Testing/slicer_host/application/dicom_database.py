"""`slicer.dicomDatabase`, with the keys and the field names of CTK's tables."""

from pathlib import Path

from ..pythonqt.binding import QtCore
from ..pythonqt.expose import exposed


@exposed(
    properties="isOpen:const",
    methods="""patients() studiesForPatient(QString) seriesForStudy(QString) filesForSeries(QString)
        fieldForPatient(QString,QString) fieldForStudy(QString,QString)
        fieldForSeries(QString,QString) fileForInstance(QString)""",
)
class ctkDICOMDatabase(QtCore.QObject):
    isOpen = True

    def __init__(self) -> None:
        super().__init__()
        self.files: dict[str, str] = {}
        self.rows: list[dict[str, str]] = []

    def insert(self, path: Path) -> None:
        import pydicom

        tags = pydicom.dcmread(path, stop_before_pixels=True)
        names = ("PatientID", "StudyInstanceUID", "SeriesInstanceUID", "Modality")
        row = {name: str(tags.get(name, "")) for name in names}
        date = tags.get("StudyDate", "")
        row["StudyDate"] = date and f"{date[:4]}-{date[4:6]}-{date[6:]}"
        row["PatientsName"] = str(tags.get("PatientName", ""))
        row["Filename"] = self.files[tags.SOPInstanceUID] = path.as_posix()
        known = self._select("UID", PatientID=row["PatientID"], PatientsName=row["PatientsName"])
        row["UID"] = known[0] if known else str(len(self.patients()) + 1)
        self.rows.append(row)

    def _select(self, field: str, **where: str) -> tuple[str, ...]:
        return tuple({row[field]: 0 for row in self.rows if where.items() <= row.items()})

    def patients(self) -> tuple[str, ...]:
        return self._select("UID")

    def studiesForPatient(self, key: str) -> tuple[str, ...]:
        return self._select("StudyInstanceUID", UID=key)

    def seriesForStudy(self, uid: str) -> tuple[str, ...]:
        return self._select("SeriesInstanceUID", StudyInstanceUID=uid)

    def filesForSeries(self, uid: str) -> tuple[str, ...]:
        return self._select("Filename", SeriesInstanceUID=uid)

    def fieldForPatient(self, field: str, key: str) -> str:
        return self._select(field, UID=key)[0]

    def fieldForStudy(self, field: str, uid: str) -> str:
        return self._select(field, StudyInstanceUID=uid)[0]

    def fieldForSeries(self, field: str, uid: str) -> str:
        return self._select(field, SeriesInstanceUID=uid)[0]

    def fileForInstance(self, uid: str) -> str:
        return self.files.get(uid, "")
