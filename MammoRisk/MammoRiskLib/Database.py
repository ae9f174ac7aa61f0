"""The mammography studies in Slicer's DICOM database, without loading any."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from LatentImagingLib import Nodes

# Each costs a dozen queries, and a site's database may hold thousands.
_MOST_PATIENTS = 100


@dataclass(frozen=True)
class Study:
    uid: str
    patient: str
    """Her name and id."""
    date: str

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.patient, self.date)))

    def files(self) -> list[Path]:
        database = Nodes.dicomDatabase()
        series = _mammographySeries(database, self.uid) if database else []
        return [Path(file) for uid in series for file in database.filesForSeries(uid) if file]


def hasPatients() -> bool:
    database = Nodes.dicomDatabase()
    return bool(database and database.patients())


def studies(search: str = "") -> list[Study]:
    """Of the patients imported last whose name or id has each word of `search`. Newest first."""
    if (database := Nodes.dicomDatabase()) is None:
        return []
    words = search.casefold().split()
    named = ((key, _patient(database, key)) for key in sorted(database.patients(), key=int)[::-1])
    matching = (each for each in named if all(word in each[1].casefold() for word in words))
    found = []
    for key, patient in itertools.islice(matching, _MOST_PATIENTS):
        hers = [
            Study(uid, patient, database.fieldForStudy("StudyDate", uid))
            for uid in database.studiesForPatient(key)
            if _mammographySeries(database, uid)
        ]
        found += sorted(hers, key=lambda study: study.date, reverse=True)
    return found


def _patient(database: Any, key: str) -> str:
    name, patientId = (database.fieldForPatient(f, key) for f in ("PatientsName", "PatientID"))
    return " ".join([*name.replace("^", " ").split(), f"({patientId})"])


def _mammographySeries(database: Any, study: str) -> list[str]:
    series = database.seriesForStudy(study)
    return [uid for uid in series if database.fieldForSeries("Modality", uid) == "MG"]
