import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from cmake_lists import install

MODULES = {"MammoRisk": "MammoRiskExam", "ManifoldVAE": "GeneratedBrains"}

AS_INSTALLED = """
import sys, slicer_host
host = slicer_host.start()
for name in ("MammoRisk", "ManifoldVAE"):
    host.load_module(f"{sys.argv[1]}/{name}.py")
    host.open(name)
    getattr(sys.modules[name], name + "Test")().runTest()
assert sys.modules["latent_common"].__file__.startswith(sys.argv[1])
print("imported:", sorted({"torch", "sklearn"} & set(sys.modules)))
"""


def test_the_self_tests_pass_as_installed_and_slicer_never_imports_torch(host, root, tmp_path):
    folder = install(root, tmp_path / "qt-scripted-modules é")
    environment = {**os.environ, "PYTHONPATH": str(root / "Testing")}
    command = [sys.executable, "-c", AS_INSTALLED, str(folder)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "imported: []" in done.stdout


@pytest.mark.parametrize("name", MODULES)
def test_every_logic_method_has_a_console_example_that_runs(host, slicer, name, capsys):
    host.click_sample(MODULES[name])
    logic_class = getattr(sys.modules[name], f"{name}Logic").__base__
    methods = [m for key, m in vars(logic_class).items() if inspect.isfunction(m) and key[0] != "_"]
    console = {"slicer": slicer, "getNode": slicer.util.getNode, "Path": Path}
    for documented in (logic_class, *methods):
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


def test_the_manuals_console_examples_run(host, slicer, root):
    examples = re.findall(r"```python\n(.*?)```", (root / "docs/reference.md").read_text(), re.S)
    for example, sample in zip(examples, MODULES.values(), strict=True):
        slicer.mrmlScene.Clear(0)
        host.click_sample(sample)
        exec(example, {"getNode": slicer.util.getNode})
    assert slicer.util.getNode("t-SNE map*").GetTitle() == "t-SNE map by axis 1"
