import contextlib
import json
import math
import random
from dataclasses import replace

import pytest
import torch

from latent_common.errors import InputError
from latent_common.model_card import FORMAT_VERSION, ModelCard
from mammo_risk.density.model import load_density_model
from mammo_risk.texture.model import load_texture_model
from manifold_vae.model import load_model
from model_headers import stored_header, with_architecture, with_header
from released_models import FOLDER, NUMBERS, numbers_of, tiny_brain

FILES = sorted(FOLDER.glob("*.safetensors"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)


def loader(path):
    loaders = {"mammogram density": load_density_model, "mammogram texture": load_texture_model}
    return loaders.get(stored_header(path)["kind"], load_model)


@each_file
def test_a_released_file_gives_the_numbers_that_it_gave_when_written(path):
    expected = json.loads(NUMBERS.read_text())[path.name]
    assert numbers_of(path) == pytest.approx(expected, rel=2e-3, abs=1e-5)


def test_every_format_has_a_released_file_of_each_kind():
    kept = {(stored_header(path)["format_version"], loader(path)) for path in FILES}
    assert len(kept) == 3 * FORMAT_VERSION


@each_file
def test_saving_and_loading_change_nothing(tmp_path, path):
    load, title = loader(path), "".join(map(chr, random.Random(0).sample(range(0x2000), 200)))
    model = replace(load(path), card=ModelCard(title, "<b>", figures={"rms": [0.1, 1e-9]}))
    model.save(tmp_path / "é.safetensors")
    again = load(tmp_path / "é.safetensors")
    assert replace(again, network=None) == replace(model, network=None)
    torch.testing.assert_close(
        again.network.state_dict(), model.network.state_dict(), rtol=0, atol=0
    )


@each_file
def test_a_file_cut_anywhere_is_refused(tmp_path, path):
    whole, load = path.read_bytes(), loader(path)
    for seed in range(20):
        length = int(len(whole) ** random.Random(seed).random()) - 1
        (cut := tmp_path / f"{seed}.safetensors").write_bytes(whole[:length])
        with pytest.raises(InputError, match=cut.name):
            load(cut)


def places(node):
    """Each value in a header, as its container and its key."""
    for key in node if isinstance(node, dict) else range(min(2, len(node))):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@each_file
def test_a_header_with_any_odd_value_opens_or_gets_a_message(tmp_path, path):
    odd = [None, -1, 0, 3, 0.5, 10**12, math.nan, "", "x", [], [[1]], {}]
    load, refused = loader(path), 40
    for seed in range(40):
        stored, dice = stored_header(path), random.Random(seed)
        node, key = dice.choice(list(places(stored)))
        node[key] = dice.choice(odd)
        with contextlib.suppress(InputError):
            assert str(load(with_header(path, tmp_path / f"{seed}", stored)).card)
            refused -= 1
    assert refused > 5


def test_weights_that_do_not_fit_or_are_not_finite_are_refused(tmp_path):
    model = tiny_brain()
    model.save(whole := tmp_path / "whole")
    stored = stored_header(whole)
    stored["settings"]["canvas"]["rows"] = 48
    model.network.basis.data[0, 0] = math.nan
    model.save(tmp_path / "nan")
    for path in (
        tmp_path / "nan",
        with_header(whole, tmp_path / "canvas", stored),
        with_architecture(whole, tmp_path / "latent", latent=3),
    ):
        with pytest.raises(InputError, match="damaged"):
            load_model(path)
