import ast
import os
import subprocess
import sys

import pytest

from cmake_lists import FOLDERS, listed_files

DESKTOP = {"slicer", "qt", "ctk", "LatentImagingLib", "MammoRiskLib", "ManifoldVAELib"}
HEAVY = {"torch", "sklearn"}
BREASTS, BRAINS = {"mammo_risk", "MammoRiskLib"}, {"manifold_vae", "ManifoldVAELib"}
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
    assert not imported & FORBIDDEN[package]


@pytest.mark.parametrize("name", FOLDERS)
def test_cmake_lists_the_files_on_disk(root, name):
    files = (path.relative_to(root / name) for path in (root / name).rglob("*") if path.is_file())
    on_disk = {
        path.as_posix()
        for path in files
        if not any(part == "__pycache__" or part.endswith(".egg-info") for part in path.parts)
    }
    assert listed_files(root / name) == on_disk - {"CMakeLists.txt"}


@pytest.mark.parametrize("package", ["mammo_risk", "manifold_vae"])
def test_help_does_not_import_torch(root, package):
    code = f"import sys; sys.modules['torch'] = None; from {package}.cli import main; main(['-h'])"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(str(root / f) for f in FOLDERS)}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout[:6]) == (0, "usage:")
