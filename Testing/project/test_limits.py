"""Small files that claim to be huge are refused from their headers, in a process with no room."""

import json
import os
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import openpyxl
import pytest
from PIL import Image
from pydicom import filereader, uid

from dicom_files import write_dicom
from latent_common import limits
from mammo_risk.images.reading import read_mammogram
from model_headers import with_architecture
from released_models import FOLDER

CAPPED = """
import json, resource, sys, time, psutil, openpyxl, charset_normalizer, mammo_risk.images.dicom
from pathlib import Path
from latent_common.tables import read_table as table
from mammo_risk.density.model import load_density_model as density
from mammo_risk.images.labels import read_labels
from mammo_risk.images.reading import read_mammogram as mammogram
from mammo_risk.texture.model import load_texture_model as texture
from manifold_vae.model import load_model as brain
from manifold_vae.scans.finding import find_scans
from manifold_vae.scans.volume_files import read_volume

volume = lambda path: read_volume(*find_scans([path])[0][1])
mask = lambda path: read_labels(path, (300, 300))
room = psutil.Process().memory_info().vms + 150_000_000
resource.setrlimit(resource.RLIMIT_AS, (room, room))
outcomes = {}
for path in Path(sys.argv[1]).iterdir():
    began = time.process_time()
    try:
        outcome = str(globals()[path.name.partition("-")[0]](path))
    except Exception as error:
        outcome = f"{type(error).__name__}: {error}"
    outcomes[path.name] = outcome, time.process_time() - began
print(json.dumps(outcomes))
"""


def png(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIB4x", side, side, 16)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(bytes(99)))


def nrrd(*sizes):
    fields = f"dimension: {len(sizes)}\nsizes: {' '.join(map(str, sizes))}"
    return f"NRRD0004\ntype: float\nendian: little\nencoding: raw\n{fields}\n\n".encode()


def write_deflated(path, side):
    """A gigabyte of pixels in a megabyte, under tags that may or may not own up to it."""
    syntax = uid.DeflatedExplicitVRLittleEndian
    write_dicom(path, np.ones((4, 4)), syntax=syntax, Rows=side, Columns=side)
    start = 144 + filereader.read_file_meta_info(path).FileMetaInformationGroupLength
    meta, packed = path.read_bytes()[:start], path.read_bytes()[start:]
    tags = zlib.decompress(packed, -15)[:-36] + struct.pack("<I", 2**30)
    packer = zlib.compressobj(wbits=-15)
    head, zeros = (
        packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH) for part in (tags, bytes(2**20))
    )
    path.write_bytes(meta + head + zeros * 2**10 + packer.flush())


def write_images(folder):
    contents = {
        "mammogram-over.png": png(13_300),
        "mammogram-far-over.png": png(60_000),
        "mammogram-.nrrd": nrrd(20_000, 20_000),
        "mask-.nrrd": nrrd(20_000, 20_000, 1),
        "volume-.nrrd": nrrd(1000, 1000, 1000),
        "volume-series.nrrd": nrrd(100, 100, 100, 10_000),
        "volume-.mgh": struct.pack(">7ih254x", 1, 1000, 1000, 1000, 1, 3, 0, 1),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    write_dicom(folder / "mammogram-.dcm", np.ones((4, 4)), Rows=60_000, Columns=60_000)
    write_dicom(folder / "volume-.dcm", np.ones((4, 4)), Rows=60_000, Columns=60_000)
    for reader in ("mammogram", "volume"):
        write_deflated(folder / f"{reader}-deflated.dcm", 23_200)
        write_deflated(folder / f"{reader}-understated.dcm", 1000)


def write_tables(folder):
    with (folder / "table-long.csv").open("wb") as file:
        file.truncate(limits.MOST_TABLE_BYTES + 1)
    (folder / "table-ragged.csv").write_text(",".join(map(str, range(9999))) + "\na" * 9999)
    with zipfile.ZipFile(folder / "table-packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(limits.MOST_TABLE_BYTES + 1))
    workbook = openpyxl.Workbook()
    for row in range(1, 1000):
        workbook.active.cell(row, 16_384, 1)
    workbook.save(folder / "table-wide.xlsx")


def write_models(folder):
    changes = {
        "density": [{"merge_dilations": [2, 4, 10**6]}, {"layers": [[3, 32]] * 10**5}],
        "texture": [{"layers": [[5, 10**5]]}, {"layers": [[999, 32]]}, {"scales": [1, 2, 10**4]}],
        "brain": [{"latent": 10**5}, {"rows": 2**16, "columns": 2**16}],
    }
    for kind, each in changes.items():
        source = FOLDER / f"format-{2 if kind == 'brain' else 1}-{kind}.safetensors"
        for index, change in enumerate(each):
            with_architecture(source, folder / f"{kind}-{index}", **change)
    with with_architecture(source, folder / "brain-long").open("ab") as file:
        file.truncate(limits.MOST_MODEL_BYTES + 1)
    within = {"layers": [[15, 512]] * 8}
    with_architecture(FOLDER / "format-1-texture.safetensors", folder / "texture-empty", **within)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_what_is_past_a_limit_is_refused_within_150_megabytes_and_seconds(tmp_path):
    for write in (write_images, write_tables, write_models):
        write(tmp_path)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
    printed = subprocess.check_output(
        [sys.executable, "-c", CAPPED, tmp_path], env=environment, timeout=300
    )
    outcomes = json.loads(printed)
    other_causes = {"volume-series.nrrd": "a series of 10000", "texture-empty": "is damaged"}
    assert len(outcomes) == len(list(tmp_path.iterdir()))
    assert not {
        name: (outcome, seconds)
        for name, (outcome, seconds) in outcomes.items()
        if other_causes.get(name, "limit") not in outcome or seconds > 5
    }


@pytest.mark.filterwarnings("error")
def test_a_film_of_100_megapixels_is_read_without_a_warning(tmp_path):
    Image.new("L", (10_000, 10_000)).save(tmp_path / "film.tif", compression="packbits")
    assert read_mammogram(tmp_path / "film.tif").pixels.shape == (10_000, 10_000)


def test_the_manual_states_each_limit(root):
    page = (root / "docs" / "troubleshooting.md").read_text(encoding="utf-8")
    stated = [f"{value:,}" for name, value in vars(limits).items() if name.startswith("MOST_")]
    assert stated
    assert [number for number in stated if f" {number} " not in page] == []
