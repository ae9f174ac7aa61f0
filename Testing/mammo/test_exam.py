import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from dicom_files import write_dicom
from latent_common.errors import InputError
from mammo_risk.exam import RETEST_SD_POINTS, Exam, View, group_exams, prior_of
from mammo_risk.images.origin import Origin, position_in
from mammo_risk.images.reading import read_mammogram
from mammo_risk.scores import Scores

BLANK = Scores(0, None, None, None, 0.5, 50, "0.5", "given", (), Origin(), (0.1, 0.2), 40)


def view(position, percent, include=None, **origin):
    origin = {"patient": "a", "study": "1", "date": "2024-03-01", **origin}
    scores = replace(BLANK, origin=Origin(side=position[:1], view=position[1:], **origin))
    return View(scores.recounted(percent * 5000, 500_000), include=include)


def test_views_make_breasts_and_breasts_make_the_woman():
    exam = Exam([view("LCC", 40), view("LMLO", 50), view("RCC", 21)])
    assert {side: each.pmd_percent for side, each in exam.breasts.items()} == {"L": 45, "R": 21}
    assert (exam.woman.pmd_percent, exam.woman.dense_cm2, exam.asymmetry_points) == (33, 33, 24)
    assert exam.dense_estimate == "dense", "by the denser breast, though her mean is under the cut"
    alone = Exam([view("RMLO", 21)])
    assert (alone.woman.pmd_percent, alone.asymmetry_points) == (21, None)
    assert alone.dense_estimate == "not dense"


@pytest.mark.parametrize("order", [1, -1])
def test_each_view_counts_once(order):
    views = [
        view("LCC", 10, acquired="0900"),
        view("LCC", 20, acquired="0905"),
        view("LCC", 30, acquired="0906", kind="raw"),
        view("LCC", 40, acquired="0907", kind="synthetic"),
        view("LCC", 50, acquired="0908", exclusions=("Spot.",)),
        view("LXCCL", 60),
        view("RML", 70),
    ]
    exam = Exam(views[::order])
    assert exam.counted == {"LCC": views[1], "RML": views[6]}
    assert [bool(exam.left_out_because(each)) for each in views] == [1, 0, 1, 1, 1, 1, 0]
    assert exam.woman.pmd_percent == 45


def test_flagged_views_are_left_out_unless_the_reader_says_otherwise():
    exam = Exam([implant := view("LCC", 90, exclusions=("Implant.",))])
    assert (exam.woman, exam.dense_estimate, exam.hanging) == (None, None, {"LCC": implant})
    assert exam.left_out_because(implant) == "Implant."
    views = [view("LCC", 90, True, exclusions=("Doubt.",)), view("LCC", 5), view("RCC", 7, False)]
    assert Exam(views).woman.pmd_percent == 90


def test_the_change_is_taken_over_the_views_of_both_exams():
    prior = Exam(view(at, pmd, date="2022-01-01") for at, pmd in [("LCC", 50), ("RMLO", 5)])
    now = Exam([view("LCC", 40), view("LMLO", 90)])
    change = now.change_from(prior)
    assert (change.points, change.positions, change.cautions) == (-10, ("LCC",), ())
    assert change.noise_points == pytest.approx(1.96 * RETEST_SD_POINTS)
    four = replace(change, positions=("LCC", "LMLO", "RCC", "RMLO"))
    assert four.noise_points == pytest.approx(change.noise_points / 2)
    assert (change.exceeds_noise, four.exceeds_noise) == (False, True)
    assert Exam([view("RCC", 1)]).change_from(prior) is None
    raw = view("LCC", 1, kind="raw")
    unlike = Exam([View(replace(raw.scores, density_model="other"))])
    assert len(unlike.change_from(prior).cautions) == 2
    with pytest.raises(InputError, match="later than"):
        prior.change_from(now)


def test_other_patients_and_dates_are_never_averaged():
    ours = view("LCC", 1)
    for other in (view("RCC", 2, patient="b"), view("RCC", 2, patient="")):
        with pytest.raises(InputError, match="one patient"):
            Exam([ours, other])
        with pytest.raises(InputError, match="one patient"):
            Exam([ours]).change_from(Exam([other]))
    with pytest.raises(InputError, match="several exams"):
        Exam([ours, view("RCC", 2, date="2020-01-01")])


def test_grouping_and_priors():
    old, older = (view("LCC", 1, study=year, date=f"{year}-01-01") for year in ("2022", "2020"))
    pictures = [view(at, 1, patient="", study="", date="") for at in ("LCC", "RCC")]
    views = [view("LCC", 1), view("LCC", 1, patient="b"), old, view("RCC", 1), older, *pictures]
    exams = group_exams(views)
    assert [len(exam.views) for exam in exams] == [1, 1, 2, 1, 1, 1]
    assert [prior_of(exam, exams) for exam in exams] == [None, *exams[:2], None, None, None]
    assert group_exams(views, untagged_together=True)[-1].views == tuple(pictures)


def test_a_recall_for_spot_views_is_not_the_prior():
    recall = view("LCC", 1, study="2", date="2023-01-01", exclusions=("Spot.",))
    screening, recall, now = group_exams([view("LCC", 1), recall, view("LCC", 1, date="2022")])
    assert prior_of(now, [screening, recall]) is screening
    assert prior_of(now, [recall]) is recall


def test_who_is_the_same_patient(tmp_path, exam):
    pixels = read_mammogram(exam["LCC"]).pixels

    def key(**tags):
        return read_mammogram(write_dicom(tmp_path / "a.dcm", pixels, **tags)).origin.patient

    known = {"PatientID": "7", "PatientName": "Doe^Jane", "PatientBirthDate": "19610412"}
    assert key(**known) == key(**known | {"PatientName": "DOE^JANE^^"})
    named = write_dicom(tmp_path / "b.dcm", pixels, **known | {"PatientID": "Doe Jane"})
    assert "doe" not in str(read_mammogram(named).origin).lower()
    for name in (*known, "IssuerOfPatientID"):
        assert key(**known) != key(**known | {name: "19700101"}), name
    for no_id in ("", "Anonymous", "0000"):
        assert key(PatientID=no_id) != key(PatientID=no_id)
        assert len({key(PatientID=no_id, StudyInstanceUID="1.2") for _ in range(2)} - {""}) == 1


def test_positions_in_names():
    names = {
        "CBIS-DDSM LMLO": "LMLO",
        "P102_R_DM_CC.jpg": "RCC",
        "A_0002_1.RIGHT_MLO.png": "RMLO",
        "scan-cc.png": "CC",
        "accession_4_small.html": "",
        "mdb001.png": "",
    }
    assert {name: "".join(position_in(name)) for name in names} == names


def test_scores_survive_json_and_follow_corrected_labels():
    scores = view("LCC", 40, exclusions=("Spot.",)).scores
    assert Scores.from_json(json.loads(json.dumps(asdict(scores)))) == scores
    corrected = scores.of_labels(np.array([0, 1, 1, 1, 2, 3]))
    assert (corrected.pmd_percent, corrected.dense_estimate) == (25, "not dense")
    assert corrected.breast_cm2 == pytest.approx(4 * 0.1 * 0.2 / 100)
    with pytest.raises(InputError, match="empty"):
        scores.of_labels(np.array([0, 3]))
