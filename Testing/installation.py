"""Installs the last commit as a wheel and from git, and runs both commands outside the checkout.

python Testing/installation.py [REQUIREMENT...]    such as torch==2.2.2 numpy==1.26.4
python Testing/installation.py --borrow            use this environment's dependencies
"""

import argparse
import csv
import os
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("Common/latent_common", "MammoRisk/mammo_risk", "ManifoldVAE/manifold_vae")


def run(folder, *command):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, cwd=folder, env=environment, check=True)


def check_contents(wheel, clone):
    shipped = set(zipfile.ZipFile(wheel).namelist())
    for package in (clone / name for name in PACKAGES):
        files = (path for path in package.rglob("*") if path.is_file())
        missing = {path.relative_to(package.parent).as_posix() for path in files} - shipped
        assert not missing, f"The wheel lacks {missing}."


def install(folder, source, requirements, borrow):
    """Gives the folder of the new environment's commands."""
    run(folder, sys.executable, "-m", "venv", "--without-pip", "venv")
    paths = sysconfig.get_paths("venv", {"base": folder / "venv"})
    if borrow:  # A .pth file's folder has its own .pth files, and so the checkout, left unread.
        Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-deps", "--ignore-installed"] if borrow else requirements
    run(folder, sys.executable, "-m", "pip", "--python", "venv", "install", "-q", source, *options)
    return Path(paths["scripts"])


def check_commands(folder, scripts, clone):
    mammogram = clone / "MammoRisk/Resources/Samples/CBIS-DDSM-LMLO.png"
    brains = clone / "ManifoldVAE/Resources/Samples"
    run(folder, scripts / "mammo-risk", "score", mammogram, "--out", ".")
    run(folder, scripts / "manifold-vae", "map", brains, "--out", ".")
    scores, points = (
        list(csv.DictReader((folder / name).read_text(encoding="utf-8").splitlines()))
        for name in ("scores.csv", "map.csv")
    )
    assert 0 < float(scores[0]["pmd_percent"]) < 100
    assert len(points) == len(list(brains.glob("*.nrrd")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requirements", nargs="*")
    parser.add_argument("--borrow", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, clone = Path(name), Path(name, "clone")
        run(scratch, "git", "clone", "-q", ROOT, clone)
        run(scratch, sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", clone)
        [wheel] = scratch.glob("*.whl")
        check_contents(wheel, clone)
        for way, source in {"wheel": wheel, "git": f"git+{clone.as_uri()}"}.items():
            (folder := scratch / way).mkdir()
            scripts = install(folder, source, options.requirements, options.borrow)
            check_commands(folder, scripts, clone)
            print(f"Installed from {way}, both commands work.")


if __name__ == "__main__":
    main()
