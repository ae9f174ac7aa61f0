"""A run's results as DICOM, an exam at a time."""

import json
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from latent_common.files import writing
from latent_common.progress import Monitor
from mammo_risk.cohort.processes import Arguments, Crashed, run_all
from mammo_risk.cohort.records import EXPORTS, RECORDS, digest, file_state
from mammo_risk.cohort.results import Results


@dataclass(frozen=True)
class _Export:
    """Its receipt says what it was made from, so that an archive gets no needless new objects."""

    out: Path
    files: list[Path]
    exam_key: str
    made_from: str

    @property
    def _receipt(self) -> Path:
        return self.out / RECORDS / f"export-{self.exam_key[:32]}.json"

    def _earlier(self) -> tuple[str, list[Path]]:
        try:
            made_from, names = json.loads(self._receipt.read_bytes())
        except (OSError, ValueError):
            return "", []
        return made_from, [self.out / EXPORTS / Path(name).name for name in names]

    def is_current(self) -> bool:
        made_from, written = self._earlier()
        return made_from == self.made_from and all(map(Path.exists, written))

    def replace_earlier(self, names: list[str]) -> None:
        with writing(self._receipt) as draft:
            draft.write_text(json.dumps([self.made_from, names]))
            for path in self._earlier()[1]:
                path.unlink(missing_ok=True)


def export_exams(results: Results, model: str, executor: Executor, monitor: Monitor) -> list[str]:
    """Returns the refusals."""
    refused, done = [], 0
    total = sum(len(export.files) for export, _ in _outdated(results, model))
    for export, future in run_all(executor, "export", _outdated(results, model), monitor):
        try:
            reply = future.result()
        except Crashed:
            reply = {"refusal": "It crashed the process."}
        if "refusal" in reply:
            refused.append(f"{export.files[0]}: Its exam was not exported. {reply['refusal']}")
        else:
            export.replace_earlier(reply["written"])
        done += len(export.files)
        monitor.report("Exporting", done / total)
    return refused


def _outdated(results: Results, model: str) -> Iterator[tuple[_Export, Arguments]]:
    out = results.out.absolute()
    for _, exams in results.women():
        for exam in exams:
            entries = [results.entry(view.key) for view in exam.views]
            files = [entry.file.absolute() for entry in entries]
            scores = [view.scores for view in exam.views]
            key = digest(exam.patient or entries[0].name, exam.study, exam.date)
            states = [file_state(entry.labels) for entry in entries]
            export = _Export(out, files, key, digest(scores, states))
            if not export.is_current():
                yield export, {"files": files, "scores": scores, "out": out, "model": model}
