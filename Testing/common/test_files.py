import re
from argparse import Namespace

import pytest

from latent_common.command_line import refuse_to_overwrite
from latent_common.errors import InputError
from latent_common.files import find_files, writing
from mammo_risk.bundled import DENSITY_MODEL, TEXTURE_MODEL
from mammo_risk.density.model import load_density_model


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(InputError, match="No space"), writing(tmp_path / "a.txt") as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a.txt", "old")]


def test_a_model_that_could_not_be_saved_is_refused_before_training(tmp_path):
    refuse_to_overwrite(Namespace(out=tmp_path / "new" / "m"))
    assert not any(tmp_path.iterdir())
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        refuse_to_overwrite(Namespace(out=tmp_path / "file" / "m"))


def test_linked_folders_are_searched_but_never_upwards(tmp_path):
    for name in ("cohort/a", "archive/b"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "1.png").touch()
    for link, target in {"b": "archive/b", "a/loop": "cohort", "up": ""}.items():
        (tmp_path / "cohort" / link).symlink_to(tmp_path / target)
    found = find_files([tmp_path / "cohort"], (".png",))
    assert found == [tmp_path / "cohort" / name / "1.png" for name in "ab"]


def test_folders_yield_each_visible_image_once(tmp_path):
    for name in ("a.PNG", "._a.png", "README.txt", "a.seg.nrrd"):
        (tmp_path / name).touch()
    (tmp_path / "IM0001").write_bytes(bytes(128) + b"DICM")
    found = find_files([tmp_path, tmp_path / "a.PNG"], (".png", ".nrrd"))
    assert sorted(path.name for path in found) == ["IM0001", "a.PNG"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda whole: whole[:-100], "damaged or incomplete"),
        (lambda whole: b"PK\x03\x04 a pickle", "not a LatentImaging model"),
        (lambda whole: re.sub(rb'(version\\": )\d', rb"\g<1>9", whole), "newer"),
        (lambda whole: TEXTURE_MODEL.read_bytes(), "is a mammogram texture model"),
    ],
)
def test_a_wrong_model_file_names_the_cause(tmp_path, spoil, cause):
    (tmp_path / "m.safetensors").write_bytes(spoil(DENSITY_MODEL.read_bytes()))
    with pytest.raises(InputError, match=cause):
        load_density_model(tmp_path / "m.safetensors")
