import json
import re
import tomllib

from latent_common import VERSION


def test_the_catalogue_entry_agrees_with_cmake_and_the_modules(root):
    cmake = (root / "CMakeLists.txt").read_text()
    settings = dict(re.findall(r'set\(EXTENSION_(\w+) "(.*)"\)', cmake))
    name = re.search(r"project\((\w+)\)", cmake)[1]
    entry = json.loads((root / "Resources" / f"{name}.json").read_text())
    assert entry["build_dependencies"] == settings["DEPENDS"].split()
    assert entry["scm_url"].removesuffix(".git") == settings["HOMEPAGE"]
    for module in ("MammoRisk", "ManifoldVAE"):
        assert f'"{entry["category"]}"' in (root / module / f"{module}.py").read_text()


def test_the_wheel_has_the_version_that_exports_name(root):
    assert tomllib.loads((root / "pyproject.toml").read_text())["project"]["version"] == VERSION
