"""What the MammoRisk module asks of its worker.

A `view` is a result in the scene: its `image`, its packed `labels`, its `scores`, whether to
`include` it, and its `automatic` scores if the reader has corrected it.
"""

import importlib
from pathlib import Path
from typing import Any

import numpy as np

from latent_common.errors import InputError, naming
from latent_common.files import find_files
from latent_common.model_card import ModelCard
from latent_common.progress import Monitor
from mammo_risk import own_models
from mammo_risk.analysis import analyze
from mammo_risk.cases import Case, read_cases
from mammo_risk.corrections import packed, unpacked
from mammo_risk.density.model import load_density_model
from mammo_risk.exam import Exam, View
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.reading import SUFFIXES
from mammo_risk.loaded import Loaded
from mammo_risk.report import write_report
from mammo_risk.scores import Scores
from mammo_risk.texture.model import load_texture_model

Message = dict[str, Any]


def warm_up() -> None:
    """While the user picks an image, load the reader and the models, and run the networks once."""
    importlib.import_module("mammo_risk.images.dicom")
    rows, columns = np.ogrid[-1:1:600j, 0:1:400j]
    dome = np.sqrt((0.7 - rows**2 - columns**2).clip(0))
    analyze(Mammogram(dome * np.random.default_rng(0).uniform(0.9, 1, dome.shape)))


def find_images(monitor: Monitor, folder: str) -> list[Path]:
    return find_files([folder], SUFFIXES)


def analyze_image(
    monitor: Monitor,
    image: Message,
    spacing_mm: float | None,
    density_model: str,
    texture_model: str,
) -> Message:
    """A fault of the image is `refused`, so that an exam goes on. That of a model is raised."""
    cards = [load_density_model(density_model).card, load_texture_model(texture_model).card]
    loaded = Loaded(**image)
    try:
        mammogram = loaded.read()
        analysis = analyze(mammogram.with_given_spacing(spacing_mm), density_model, texture_model)
    except InputError as error:
        return {"refused": str(error)}
    density = analysis.density
    return {
        **loaded.as_volume(mammogram),
        "file": loaded.file,
        "scores": analysis.scores,
        "cards": cards,
        "source": loaded.facts(mammogram),
        "automatic": packed(*density.upright.to_source_columns(density.tissue.labels)),
        "heat_maps": {"dense": analysis.dense_heat_map(), "texture": analysis.texture_heat_map()},
    }


def report(
    monitor: Monitor,
    path: str,
    views: list[Message],
    prior: list[Message],
    cards: list[Message],
    title: str,
) -> None:
    exam = Exam(map(_view, views))

    def read(view: View) -> tuple[np.ndarray, np.ndarray]:
        mammogram, labels = _with_labels(view.key, negative_will_do=True)
        return mammogram.pixels, labels

    write_report(
        path,
        exam,
        read,
        [ModelCard(**card) for card in cards],
        Exam(map(_view, prior)) if prior else None,
        {view: scores for view in exam.views if (scores := _automatic(view.key))},
        title,
    )


def export(monitor: Monitor, folder: str, views: list[Message]) -> list[Path]:
    from mammo_risk.export import Finding, export_dicom

    findings = []
    for view in monitor.each("Exporting", views):
        image = Loaded(**view["image"])
        with naming(image.name):
            source, labels = image.dicom_file(), _with_labels(view)[1]
        scores = Scores.from_json(view["scores"])
        findings.append(
            Finding(source, labels, scores, _automatic(view), view["model"], view["include"])
        )
    return export_dicom(findings, Path(folder))


def score_cohort(monitor: Monitor, **arguments: Any) -> object:
    from mammo_risk.batch import score_files

    return score_files(monitor=monitor, **arguments)


def train_density(
    monitor: Monitor, lists: list[str], views: list[Message], out: str, **settings: Any
) -> None:
    listed, in_scene = read_cases(lists), {}
    for index, view in enumerate(views):
        # A woman who is in a list too must be held out of both.
        patient_id = view["scores"]["origin"]["patient_id"].casefold()
        is_listed = any(case.subject == patient_id for case in listed)
        name = Path(str(index), view["image"]["name"])  # Volumes may share a name.
        in_scene[Case(name, patient_id if is_listed else view["subject"])] = view

    def read(case: Case) -> tuple[Mammogram, np.ndarray | None]:
        return _with_labels(in_scene[case]) if case in in_scene else own_models.read_case(case)

    cases = [*in_scene, *listed]
    own_models.train_density(cases, monitor=monitor, read=read, **settings).save(out)


def train_texture(monitor: Monitor, lists: list[str], out: str, **settings: Any) -> None:
    own_models.train_texture(read_cases(lists), monitor=monitor, **settings).save(out)


def _view(view: Message) -> View:
    return View(Scores.from_json(view["scores"]), view, view["include"])


def _automatic(view: Message) -> Scores | None:
    return view["automatic"] and Scores.from_json(view["automatic"])


def _with_labels(view: Message, negative_will_do: bool = False) -> tuple[Mammogram, np.ndarray]:
    mammogram = Loaded(**view["image"]).read(negative_will_do)
    return mammogram, unpacked(view["labels"]).reshape(mammogram.pixels.shape)
