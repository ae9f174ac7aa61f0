import ast
import os
import re
import subprocess
import sys

import pytest

from cmake_lists import FOLDERS, listed_files

DESKTOP = {"slicer", "qt", "ctk", "LatentImagingLib", "MammoRiskLib", "ManifoldVAELib"}
HEAVY = {"torch", "sklearn"}
BREASTS, BRAINS = {"mammo_risk", "MammoRiskLib"}, {"manifold_vae", "ManifoldVAELib"}
NETWORK = {"socket", "http", "urllib", "requests"}
FORBIDDEN = {
    "Common/latent_common": DESKTOP | BREASTS | BRAINS,
    "Common/LatentImagingLib": HEAVY | BREASTS | BRAINS,
    "MammoRisk/mammo_risk": DESKTOP | BRAINS,
    "MammoRisk/MammoRiskLib": HEAVY | BRAINS,
    "ManifoldVAE/manifold_vae": DESKTOP | BREASTS,
    "ManifoldVAE/ManifoldVAELib": HEAVY | BREASTS,
}


@pytest.mark.parametrize("package", FORBIDDEN)
def test_import_rules(root, package):
    imported = set()
    for path in (root / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    assert "latent_common" in imported
    assert not imported & (FORBIDDEN[package] | NETWORK)


@pytest.mark.parametrize("name", FOLDERS)
def test_cmake_lists_the_files_on_disk(root, name):
    files = (path.relative_to(root / name) for path in (root / name).rglob("*") if path.is_file())
    on_disk = {
        path.as_posix()
        for path in files
        if not any(part == "__pycache__" or part.endswith(".egg-info") for part in path.parts)
    }
    assert listed_files(root / name) == on_disk - {"CMakeLists.txt"}


def run_python(root, code, *arguments):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(str(root / f) for f in FOLDERS)}
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("package", ["mammo_risk", "manifold_vae"])
def test_help_does_not_import_torch(root, package):
    code = f"import sys; sys.modules['torch'] = None; from {package}.cli import main; main(['-h'])"
    done = run_python(root, code)
    assert (done.returncode, done.stdout[:6]) == (0, "usage:")


AUDITED = """
import sys
events = set()
sys.addaudithook(lambda event, _: events.add(event))
import mammo_risk.cli, manifold_vae.cli
mammogram, brain, out = sys.argv[1:]
assert mammo_risk.cli.main(["report", mammogram, "--out", f"{out}/report.html"]) == 0
assert manifold_vae.cli.main(["embed", brain, "--out", f"{out}/codes.csv"]) == 0
print(*events)
"""


def test_nothing_is_sent_anywhere(root, tmp_path, exam, brains):
    done = run_python(root, AUDITED, exam["LCC"], brains / "generated-01.nrrd", tmp_path)
    events = set(done.stdout.split())
    assert "open" in events, done.stderr
    assert not events & {"socket.connect", "socket.sendto", "socket.getaddrinfo"}
    assert not re.search("https?://", (tmp_path / "report.html").read_text(encoding="utf-8"))
