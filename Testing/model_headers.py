"""Writes a model file again with another header."""

import json

from latent_common.model_card import METADATA_KEY


def stored_header(path):
    return json.loads(_parts(path)[0]["__metadata__"][METADATA_KEY])


def with_header(source, target, stored):
    header, weights = _parts(source)
    text = json.dumps(header | {"__metadata__": {METADATA_KEY: json.dumps(stored)}}).encode()
    target.write_bytes(len(text).to_bytes(8, "little") + text + weights)
    return target


def with_architecture(source, target, **changes):
    stored = stored_header(source)
    stored["settings"]["architecture"] |= changes
    return with_header(source, target, stored)


def _parts(path):
    whole = path.read_bytes()
    end = 8 + int.from_bytes(whole[:8], "little")
    return json.loads(whole[8:end]), whole[end:]
