import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from cmake_lists import install

MODULES = {"MammoRisk": "MammoRiskExam", "ManifoldVAE": "GeneratedBrains"}

AS_INSTALLED = """
import sys, slicer_host
host = slicer_host.start()
for name in ("MammoRisk", "ManifoldVAE"):
    host.load_module(f"{sys.argv[1]}/{name}.py")
    assert "mammo_risk" not in sys.modules or name != "MammoRisk", "it slows Slicer's start"
    host.open(name)
    getattr(sys.modules[name], name + "Test")().runTest()
assert sys.modules["latent_common"].__file__.startswith(sys.argv[1])
print("imported:", sorted({"torch", "sklearn"} & set(sys.modules)))
"""


def documented_parts(name):
    """A module's Logic class, then its public methods, those of its base classes first."""
    logic_class = getattr(sys.modules[name], f"{name}Logic")
    classes = [c for c in reversed(logic_class.__mro__) if c.__module__.startswith(f"{name}Lib")]
    members = [item for each in classes for item in vars(each).items()]
    methods = [member for key, member in members if inspect.isfunction(member) and key[0] != "_"]
    return [classes[-1], *methods]


@pytest.fixture
def example_files(tmp_path, monkeypatch, study, exam):
    """The files that the examples name, in the working folder."""
    monkeypatch.chdir(tmp_path)
    study("dicom-study", ["LCC"])
    small = Image.open(exam["LCC"]).reduce(3)
    for woman in range(20):
        small.save(f"w{woman}.png")
    rows = [f"w{woman}.png,w{woman},{woman % 2},0.3" for woman in range(20)]
    Path("cases.csv").write_text("\n".join(["image,subject,case,spacing_mm", *rows]))


def test_the_self_tests_pass_as_installed_and_slicer_never_imports_torch(host, root, tmp_path):
    folder = install(root, tmp_path / "qt-scripted-modules é")
    environment = {**os.environ, "PYTHONPATH": str(root / "Testing")}
    command = [sys.executable, "-c", AS_INSTALLED, str(folder)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "imported: []" in done.stdout


@pytest.mark.parametrize("name", MODULES)
def test_every_logic_method_has_a_console_example_that_runs(host, slicer, name, example_files):
    host.click_sample(MODULES[name])
    console = {"slicer": slicer, "getNode": slicer.util.getNode, "Path": Path}
    for documented in documented_parts(name):
        examples = doctest.DocTestParser().get_examples(documented.__doc__)
        assert examples, documented
        for example in examples:
            exec(example.source, console)


@pytest.mark.parametrize("name", MODULES)
def test_every_control_has_a_tooltip(root, name):
    widgets = ElementTree.parse(root / name / "Resources" / "UI" / f"{name}.ui").iter("widget")
    passive = ("QLabel", "qMRMLWidget", "ctkCollapsibleButton")
    controls = [widget for widget in widgets if widget.get("class") not in passive]
    assert controls
    assert [w.get("name") for w in controls if w.find("property[@name='toolTip']") is None] == []


def test_the_manuals_console_examples_run(host, slicer, root, example_files):
    page = (root / "docs" / "MammoRisk-tutorial.md").read_text(encoding="utf-8")
    host.click_sample("MammoRiskExam")
    console = {"getNode": slicer.util.getNode}
    for example in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(example, console)
    assert "Corrected by the reader" in Path("report.html").read_text(encoding="utf-8")
    _, *methods = documented_parts("MammoRisk")
    assert [method.__name__ for method in methods if f"`{method.__name__}(" not in page] == []


@pytest.mark.parametrize("name", ["MammoRisk", "ManifoldVAE"])
def test_an_empty_panel_names_a_sample_to_begin_with(host, slicer, name):
    hint = host.open(name).ui.emptyLabel
    assert hint.visible
    host.click_sample(hint.text.partition("load ")[2].split()[0])
    assert not hint.visible
