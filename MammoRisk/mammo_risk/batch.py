"""Scoring many files into one folder. torch is imported only by the processes that this starts."""

import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from latent_common.errors import InputError
from latent_common.files import DRAFT_PREFIX, file_digest, find_files, writing_in
from latent_common.model_card import read_header
from latent_common.progress import SILENT, Monitor
from mammo_risk import bundled
from mammo_risk.cohort import records
from mammo_risk.cohort.exports import export_exams
from mammo_risk.cohort.processes import Arguments, Crashed, dask_cluster, local_cores, run_all
from mammo_risk.cohort.records import Entry, digest, file_state
from mammo_risk.cohort.results import Results
from mammo_risk.cohort.review import write_review
from mammo_risk.cohort.roster import Roster
from mammo_risk.cohort.tables import write_scores, write_women
from mammo_risk.images.reading import SUFFIXES

_CRASHED = "The file crashed or hung the process that read it, twice: it may be damaged or huge."
_FOLDERS = (records.RECORDS, records.LABELS, records.OVERLAYS, records.EXPORTS)


@dataclass(frozen=True)
class Summary:
    images: int
    scored: int
    reused: int
    """How many of those scored were taken from an earlier run."""
    refused: list[str]
    stopped: bool
    """Whether it was asked to stop. The tables then hold the files done so far."""
    scores: Path
    women: Path
    review: Path


def score_files(
    inputs: Iterable[str | Path],
    out: str | Path,
    density_model: str | Path | None = None,
    texture_model: str | Path | None = None,
    spacing_mm: float | None = None,
    overlays: bool = True,
    monitor: Monitor = SILENT,
    *,
    table: str | Path | None = None,
    folder_per_woman: bool = False,
    dicom: bool = False,
    identify: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Summary:
    """Score files and folders, or what an earlier run into `out` left undone.

    The options are those of `mammo-risk score`.
    """
    out = Path(out)
    density = Path(density_model or bundled.DENSITY_MODEL).absolute()
    texture = Path(texture_model or bundled.TEXTURE_MODEL).absolute()
    # A bad model is the run's fault, not each image's.
    title = read_header(density, bundled.DENSITY_KIND).card.title
    read_header(texture, bundled.TEXTURE_KIND)
    files, roster = _find_images(inputs, out), Roster(table, folder_per_woman)
    roster.check_matches(files)
    scoring = _Scoring(out, density, texture, spacing_mm, overlays, roster)
    paths = out / "scores.csv", out / "women.csv", out / "review.html"
    with dask_cluster(scheduler) if scheduler else local_cores(jobs) as executor:
        with writing_in(out):
            (out / records.RECORDS).mkdir(parents=True, exist_ok=True)
        done, reused = scoring.run(files, executor, monitor)
        monitor.report("Writing the tables", 0)
        results = Results(done, out, roster)
        write_scores(paths[0], results)
        write_women(paths[1], results, identify)
        write_review(paths[2], results)
        refused = [f"{done[index]}: {results[index].refusal}" for index in results.refused]
        refused += export_exams(results, title, executor, monitor) if dicom else []
    if not (stopped := monitor.stop_requested()):
        _remove_drafts(out)
    return Summary(len(files), len(done) - len(results.refused), reused, refused, stopped, *paths)


@dataclass(frozen=True)
class _Scoring:
    out: Path
    density_model: Path
    texture_model: Path
    spacing_mm: float | None
    overlays: bool
    roster: Roster

    def run(
        self, files: list[Path], executor: Executor, monitor: Monitor
    ) -> tuple[list[Path], int]:
        """The files that have a result or a refusal, and how many of them had a result before."""
        code = sorted(Path(__file__).parent.rglob("*.py"))
        method = digest(*map(file_digest, [self.density_model, self.texture_model, *code]))
        is_done = [
            Entry(file, self.out).is_done(self._made_from(file, method), self.overlays)
            for file in monitor.each("Looking for earlier results", files)
        ]
        count = reused = sum(is_done)
        monitor.report("Scoring", count / len(files))
        for index, future in run_all(
            executor, "score", self._work(files, is_done, method), monitor
        ):
            try:
                future.result()
            except Crashed:
                Entry(files[index], self.out).refuse(_CRASHED)
            is_done[index], count = True, count + 1
            monitor.report("Scoring", count / len(files))
        return [file for file, done in zip(files, is_done, strict=True) if done], reused

    def _work(
        self, files: list[Path], is_done: list[bool], method: str
    ) -> Iterator[tuple[int, Arguments]]:
        for index, file in enumerate(files):
            if not is_done[index]:
                arguments = {
                    "file": file.absolute(),
                    "out": self.out.absolute(),
                    "made_from": self._made_from(file, method),
                    "density_model": self.density_model,
                    "texture_model": self.texture_model,
                    "spacing_mm": self._spacing_mm(file),
                    "overlay": self.overlays,
                }
                yield index, arguments

    def _made_from(self, file: Path, method: str) -> str:
        state = file_state(file)
        return digest(method, state, self._spacing_mm(file)) if state else ""

    def _spacing_mm(self, file: Path) -> float | None:
        return self.roster.spacing_mm(file) if self.spacing_mm is None else self.spacing_mm


def _find_images(inputs: Iterable[str | Path], out: Path) -> list[Path]:
    files = [path for path in find_files(inputs, SUFFIXES) if not records.is_result(path, out)]
    if not files:
        raise InputError("No image files were found.")
    return files


def _remove_drafts(out: Path) -> None:
    """Those that a killed process left."""
    for folder in ("", *_FOLDERS):
        for draft in (out / folder).glob(f"{DRAFT_PREFIX}*"):
            shutil.rmtree(draft, ignore_errors=True)
