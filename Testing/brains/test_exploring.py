from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from latent_common.errors import InputError
from latent_common.model_card import ModelCard
from latent_common.tables import Table, read_table
from manifold_vae.bundled import DEMONSTRATION_MODELS
from manifold_vae.clinical.labels import labels_of
from manifold_vae.clinical.matching import match_subjects
from manifold_vae.exploring import columns, comparison
from manifold_vae.exploring.comparison import compare, principal_scores
from manifold_vae.exploring.morphing import morph_along, morph_between
from manifold_vae.exploring.projection import project
from manifold_vae.maps.cohort_map import CohortMap
from manifold_vae.maps.distance import distance_limit
from manifold_vae.maps.tsne import map_cohort, place_on_map
from manifold_vae.model import load_model
from manifold_vae.scans.cohort import Cohort, read_cohort
from manifold_vae.vae.recipes import recipe_named

UNSUPERVISED = SimpleNamespace(is_supervised=False, latent=3)


@pytest.fixture(scope="module")
def model():
    return load_model(DEMONSTRATION_MODELS[120])


@pytest.fixture(scope="module")
def cohort(model, brains):
    return read_cohort([brains], model.choice)


@pytest.fixture(scope="module")
def mapped(model, cohort):
    return map_cohort(model, cohort)


@pytest.fixture(scope="module")
def match(mapped, brains):
    return match_subjects(mapped.subjects, read_table(brains / "generated-brains.csv"))


def map_of(codes, subjects=None, persons=None, images=None):
    subjects = subjects or [f"p{index}" for index in range(len(codes))]
    persons = persons or list(range(len(codes)))
    return CohortMap(subjects, subjects, persons, codes, codes[:, :2], [0.1] * len(codes), images)


def match_of(subjects, values):
    rows = [("id", "y"), *((f"p{index}", value) for index, value in enumerate(values))]
    return match_subjects(subjects, Table.from_rows("t", rows))


def test_the_same_seed_gives_the_same_map(model, cohort, mapped):
    assert np.array_equal(map_cohort(model, cohort).points, mapped.points)


def test_repeated_scans_are_told_apart_by_number():
    repeated = map_of(np.eye(3), ["a", "b", "a"])
    assert repeated.rows_of("a") == [0, 2]
    assert repeated.row_of("a (2)") == 2
    with pytest.raises(InputError, match=r"Choose one of 'a \(1\)', 'a \(2\)'"):
        repeated.row_of("a")
    with pytest.raises(InputError, match="'c' is not on the map"):
        repeated.rows_of("b", "c")


def test_a_morph_runs_from_one_reconstruction_to_the_other(model, mapped):
    morph = morph_between(model, mapped, "generated-03", "generated-07")
    assert morph.frames[[0, -1]] == pytest.approx(model.generate(mapped.codes[[2, 6]]), abs=1e-4)
    assert (np.diff(np.abs(morph.differences).mean(axis=(1, 2))) > 0).all()


def test_a_morph_follows_the_column_and_stops_at_the_end_of_its_range():
    random = np.random.default_rng(0)
    ages = np.linspace(20, 80, 61)
    # A predictor would lean on the second code, to cancel the noise that it shares with the first.
    noise = random.normal(size=61)
    aging = map_of(np.column_stack([ages / 10 + noise, noise]))
    decoder = SimpleNamespace(generate=lambda codes: codes)
    match = match_of(aging.subjects, ["", *ages[1:]])

    def along(subject, change):
        return morph_along(decoder, aging, subject, match, "y", change)

    older = along("p30", 20)
    assert (older.index[0], older.index[-1], older.notes) == (50, 70, [])
    assert older.differences[-1] == pytest.approx([2, 0], abs=0.4)
    assert along("p50", 20).index[-1] == 80
    assert along("p50", 20).differences[-1] == pytest.approx(older.differences[-1] / 2)
    assert "Stopped at the end" in str(along("p30", -100))
    assert along("p0", 10).index[0] == pytest.approx(21, abs=1)
    assert "estimated" in str(along("p0", 10))
    with pytest.raises(InputError, match="already at the end"):
        along("p60", 1)


def test_a_new_point_joins_its_own_cluster():
    random = np.random.default_rng(0)
    centres, cluster = 10 * np.eye(8)[:3], np.arange(60) % 3
    places = np.array([[0, 0], [30, 0], [0, 30]])
    clusters = replace(
        map_of(centres[cluster] + random.normal(size=(60, 8))),
        points=places[cluster] + random.normal(size=(60, 2)),
    )
    for centre, place in zip(centres, places, strict=True):
        assert place_on_map(centre + random.normal(size=8), clusters) == pytest.approx(place, abs=3)


def test_a_noisy_copy_lands_beside_its_original_and_a_turned_brain_is_flagged(
    model, cohort, mapped
):
    brain = cohort.slices[4]
    noise = np.random.default_rng(0).normal(0, 0.02, brain.pixels.shape).astype(np.float32)
    new = Cohort([replace(brain, pixels=p) for p in (brain.pixels + noise, brain.pixels.T.copy())])
    copy, turned = project(model, mapped, new)
    assert copy.nearest[0] == "generated-05"
    assert np.linalg.norm(mapped.points - copy.point, axis=1).argmin() == 4
    assert copy.residual + copy.reconstruction == pytest.approx(copy.image, abs=1e-6)
    assert (copy.is_unlike, turned.is_unlike) == (False, True)


def test_the_limit_holds_for_unseen_scans_and_not_only_for_training_scans():
    random = np.random.default_rng(0)
    alarms = []
    for _ in range(300):
        training = 0.03 * random.lognormal(0, 0.1, 126)
        held_out, new = np.split(0.06 * random.lognormal(0, 0.15, 114), [14])
        card = ModelCard("", "", figures={"held_out_rms": held_out.tolist()})
        alarms.append(np.mean(new > distance_limit(card, training)))
    assert 0.005 < np.mean(alarms) < 0.025
    assert distance_limit(card, 10 * training) > 0.3, "a foreign cohort sets its own"


def test_numbers_and_classes_are_predicted_and_applied():
    random = np.random.default_rng(0)
    codes = random.normal(size=(80, 3))
    cohort, values = map_of(codes), 50 + 10 * codes[:, 0] + random.normal(size=80)
    labels = labels_of(match_of(cohort.subjects, ["N/A", *values[1:]]), "y")
    number = columns.predict_column(UNSUPERVISED, cohort, labels)
    error = number.measures["Mean absolute error"]
    assert error.low < error.value < error.high < 1.2 < number.measures["Guessing's error"].low
    assert [row["subject"] for row in number.rows] == cohort.subjects[1:]
    assert columns.apply_rule(number.rule, np.array([2.05, 0, 0])).startswith("y: 70.")

    grades = np.array(["low", "mid", "top"])[np.digitize(values, [45, 55])].tolist()
    labels = labels_of(match_of(cohort.subjects, ["one", *grades[1:]]), "y")
    classes = columns.predict_column(UNSUPERVISED, cohort, labels)
    assert classes.measures["AUC"].value > 0.9
    assert columns.apply_rule(classes.rule, np.array([2, 0, 0])).startswith("y: top")


@pytest.mark.parametrize("told_by", ["names", "table"])
def test_repeated_scans_of_a_person_cannot_give_away_a_random_label(told_by):
    random = np.random.default_rng(0)
    codes = np.repeat(random.normal(size=(40, 60)), 3, axis=0)
    values = random.normal(size=40)
    if told_by == "names":
        cohort = map_of(codes, persons=np.repeat(range(40), 3).tolist())
        match = match_of(cohort.subjects, np.repeat(values, 3))
    else:
        cohort = map_of(codes, [f"p{p}_visit{v}" for p in range(40) for v in range(3)])
        match = match_of(cohort.subjects, values)
    prediction = columns.predict_column(UNSUPERVISED, cohort, labels_of(match, "y"))
    assert "120 scans of 40 people" in prediction.title
    assert prediction.measures["R squared"].value < 0.2


def test_a_model_that_learns_the_labels_by_heart_gains_nothing(monkeypatch, model, cohort, mapped):
    values = ["", "", *np.random.default_rng(0).normal(size=22)]
    labels = labels_of(match_of([f"p{index}" for index in range(24)], values), "y")
    sizes = []

    def memorise(scans, choice, latent, recipe, seed, monitor, given):
        sizes.append((len(given), np.isnan(given).sum()))
        known = dict(zip(scans.sources, np.nan_to_num(given), strict=True))
        return SimpleNamespace(embed=lambda s: np.array([[known.get(b.source, 0)] for b in s]))

    monkeypatch.setattr(columns, "train_model", memorise)
    monkeypatch.setattr(columns, "map_cohort", lambda *arguments: mapped)
    *_, prediction = columns.predict_with_labels_in_training(
        cohort, labels, model.choice, 1, recipe_named("default")
    )
    assert prediction.measures["R squared"].value < 0.1
    assert sum(24 - size for size, _ in sizes) == 22, "each label is held out once"
    assert {unlabelled for _, unlabelled in sizes} == {2}
    with pytest.raises(InputError, match="trained with labels"):
        columns.predict_column(SimpleNamespace(is_supervised=True), mapped, labels)


@pytest.mark.parametrize(
    ("values", "message"),
    [([1] * 12, "does not differ"), ("abcdefghijkl", "12 different"), (range(9), "9 have one")],
)
def test_columns_that_cannot_be_predicted_are_refused(values, message):
    cohort = map_of(np.eye(12))
    with pytest.raises(InputError, match=message):
        labels = labels_of(match_of(cohort.subjects, values), "y")
        columns.predict_column(UNSUPERVISED, cohort, labels)


def test_principal_scores_keep_the_distances_between_images(mapped):
    scores, pixels = principal_scores(mapped.images), mapped.images.reshape(24, -1).astype(float)
    expected = np.linalg.norm(pixels - pixels[0], axis=1)
    assert np.linalg.norm(scores - scores[0], axis=1) == pytest.approx(expected, rel=1e-4, abs=1e-2)


def test_every_method_unrolls_a_curve_and_noise_does_not():
    random = np.random.default_rng(0)
    places = np.linspace(8, 32, 40)
    bars = 255 * np.exp(-np.square((np.arange(40) - places[:, None]) / 10))
    curve = map_of(random.normal(size=(40, 3)), images=bars[:, None].astype(np.uint8))
    made = compare(UNSUPERVISED, curve, match_of(curve.subjects, places), "y")
    classic = ["PCA", "Isomap", "LLE", "Laplacian eigenmaps"]
    assert [row["method"] for row in made.rows] == ["VAE + t-SNE", "VAE", *classic]
    assert all(row["trustworthiness"] < 0.7 and row["value"] > 5 for row in made.rows[:2])
    assert all(row["trustworthiness"] > 0.85 and row["value"] < 1.5 for row in made.rows[2:])


def test_a_large_cohort_is_compared_on_a_sample_that_keeps_its_labels(monkeypatch):
    monkeypatch.setattr(comparison, "MOST_COMPARED", 30)
    codes = np.random.default_rng(0).uniform(0, 255, (50, 3))
    cohort = map_of(codes, images=codes[:, None].astype(np.uint8))
    made = compare(UNSUPERVISED, cohort, match_of(cohort.subjects, codes[:, 0]), "y")
    assert "a random 30 of the 50 scans" in str(made)
    assert sum(len(series.x) for series in made.plots[0].series) == 30
    assert all(row["value"] < 1 for row in made.rows[:3])


def test_a_supervised_model_is_compared_without_its_prediction(mapped, match):
    made = compare(SimpleNamespace(is_supervised=True, latent=4), mapped, match, "axis 1")
    assert np.isnan([row["value"] for row in made.rows]).tolist() == [True] * 2 + [False] * 4
    assert "trained with labels" in str(made)
