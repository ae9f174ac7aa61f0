"""Reads which files CMake ships, and lays them out as Slicer installs them."""

import re
import shutil

FOLDERS = ("Common", "MammoRisk", "ManifoldVAE")


def listed_files(folder):
    return set(re.findall(r"^  (\S+\.\w+)$", (folder / "CMakeLists.txt").read_text(), re.MULTILINE))


def install(root, destination):
    for folder in FOLDERS:
        for name in listed_files(root / folder):
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / folder / name, destination / name)
    return destination
