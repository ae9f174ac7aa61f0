import math

import pytest

from latent_common.errors import InputError
from latent_common.tables import Table, read_table
from manifold_vae.clinical.colouring import colour_groups
from manifold_vae.clinical.matching import match_subjects
from manifold_vae.clinical.subjects import people, subject_ids


@pytest.mark.parametrize(
    ("sources", "subjects"),
    [
        (["d/sub-03/anat/sub-03_ses-2_T1w.nii.gz"], ["sub-03"]),
        (["OAS1_0001_MR1_a.jpg", "x/OAS1_0002_MR2.png"], ["OAS1_0001_MR1", "OAS1_0002_MR2"]),
        (["d/anna/mri/T1.nii", "d/bob/mri/T1.nii"], ["anna", "bob"]),
        ([r"C:\d\p1.v2.nrrd", r"C:\d\p2.v2.nrrd"], ["p1.v2", "p2.v2"]),
    ],
)
def test_subject_ids(sources, subjects):
    assert subject_ids(sources) == subjects


def test_two_visits_are_one_person():
    assert len(set(people(["OAS1_0061_MR1.png", "OAS1_0061_MR2.png"]))) == 1


@pytest.mark.parametrize(
    ("subjects", "ids", "rows"),
    [
        (["sub-007", "sub-012"], ["12", "7"], [1, 0]),
        (["P1_t1", "p10_t1", "P2_t1"], ["P10", "P1"], [1, 0, None]),
        (["scan_01_visit_2", "scan_99_visit_2"], ["1", "2"], [0, None]),
        (["1_23", "12_3"], ["12-3", "123"], [None, 0]),
        (["T1_p07", "T1_p08"], ["p08", "p07"], [1, 0]),
        (["T1_007", "p99_2"], ["2", "7"], [1, None]),
        (["01", "02"], ["Ł01".encode("cp1250").decode("cp1252"), "02"], [None, 1]),
        (["anna", "bob"], ["Bob", "Anna"], [1, 0]),
    ],
)
def test_each_image_gets_its_own_row_or_none(subjects, ids, rows):
    table = Table("t", {"age": ["99", "2"], "subject id": ids})
    assert match_subjects(subjects, table).rows == rows


def test_repeated_and_unmatched_ids_are_named():
    with pytest.raises(InputError, match="several rows for 01, 1"):
        match_subjects(["sub-01"], Table("t", {"id": ["01", "1", "2"]}))
    with pytest.raises(InputError, match=r"such as '70'.*has 'p1'"):
        match_subjects(["70"], Table("t", {"id": ["p1"], "age": ["70"]}))


@pytest.mark.parametrize(
    "subjects", [["HC_02", "PD_02"], ["002_S_0295", "002_S_0413"], ["002_295", "002_413"]]
)
def test_two_people_never_share_a_row_by_a_bare_number(subjects):
    table = Table("t", {"id": ["2", "295", "413"]})
    with pytest.raises(InputError, match=f"'{subjects[0]}' and '{subjects[1]}' may be two people"):
        match_subjects(subjects, table)
    assert match_subjects(["T1_002_1", "FLAIR_002_2"], table).rows == [0, 0]


def test_two_id_columns_that_disagree_are_named():
    table = Table("t", {"twin id": ["p2", "p1"], "id": ["p1", "p2"], "file": ["p1", "p2"]})
    with pytest.raises(InputError, match="'twin id' and 'id'"):
        match_subjects(["p1", "p2"], table)
    assert match_subjects(["p1", "p2"], table, "id").rows == [0, 1]


def test_groups_cover_every_image_once_and_show_missing_values():
    groups = colour_groups([*range(20, 80), math.nan])
    assert [group.label for group in groups][:3] == ["missing", "20 to 29", "30 to 39"]
    assert sorted(index for group in groups for index in group.members) == list(range(61))
    assert len({group.color for group in groups}) == 7
    assert [group.label for group in colour_groups([0, 0.5, 0, 2])] == ["0", "0.5", "2"]
    assert [(g.label, g.members) for g in colour_groups(["M", "", "F"])] == [
        ("missing", [1]),
        ("F", [2]),
        ("M", [0]),
    ]


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("oasis_cross-sectional.csv", "Age"),
        ("oasis_cross-sectional.bom-reordered.csv", "age"),
        ("oasis_cross-sectional.xlsx", "Age"),
        ("participants.tsv", "age_bl"),
    ],
)
def test_the_published_tables_match(data, name, column):
    subjects = subject_ids([str(path) for path in sorted((data / "oasis1" / "axial").iterdir())])
    match = match_subjects(subjects, read_table(data / "oasis1" / name))
    assert match.matched == 196
    assert match.values(column)[:2] == [74, 73]
