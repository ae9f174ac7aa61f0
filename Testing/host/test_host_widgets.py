from pathlib import Path

import pytest

VOLUME = "vtkMRMLScalarVolumeNode"
PROBE_UI = Path(__file__).parent / "Probe" / "Resources" / "UI" / "Probe.ui"


@pytest.fixture
def add(slicer):
    return lambda name, kind=VOLUME: slicer.mrmlScene.AddNewNodeByClass(kind, name)


@pytest.fixture
def make_box(slicer):
    boxes = []

    def make(cls="qMRMLNodeComboBox", **properties):
        box = getattr(slicer, cls)()
        defaults = {"nodeTypes": [VOLUME], "addEnabled": False, "removeEnabled": False}
        for name, value in (defaults | properties).items():
            setattr(box, name, value)
        assert not box.enabled
        box.setMRMLScene(slicer.mrmlScene)
        boxes.append(box)
        return box

    yield make
    for box in boxes:
        box.deleteLater()


def names_announced(box):
    names = []
    box.connect("currentNodeChanged(vtkMRMLNode*)", lambda n: names.append(n and n.GetName()))
    return names


def test_only_a_box_with_no_other_rows_selects_the_first_new_node(make_box, add):
    boxes = make_box(), make_box(noneEnabled=True), make_box(removeEnabled=True)
    first = add("a")
    add("b")
    assert [box.currentNode() for box in boxes] == [first, None, None]


def test_removal_selects_a_neighbour_and_renaming_announces_again(slicer, make_box, add):
    first, second = add("a"), add("b")
    box = make_box(noneEnabled=True)
    names = names_announced(box)
    box.setCurrentNode(first)
    slicer.mrmlScene.RemoveNode(first)
    second.SetName("c")
    slicer.mrmlScene.Clear(0)
    assert names == ["a", "b", "c", None]


def test_loading_a_scene_resets_the_selection(slicer, make_box, add, tmp_path):
    assert slicer.util.saveScene(str(tmp_path / "empty.mrb"))
    add("a")
    box = make_box()
    box.setCurrentNode(add("b"))
    names = names_announced(box)
    slicer.util.loadScene(tmp_path / "empty.mrb")
    assert names == [None, "a"]


def test_subclasses_are_listed_unless_excluded(make_box, add):
    add("labels", "vtkMRMLLabelMapVolumeNode")
    assert make_box().nodeCount() == 1
    assert make_box(showChildNodeTypes=False).nodeCount() == 0
    assert make_box(hideChildNodeTypes=["vtkMRMLLabelMapVolumeNode"]).nodeCount() == 0


def test_attribute_filter_follows_the_node(make_box, add):
    box = make_box()
    box.addAttribute(VOLUME, "Role", "input")
    node = add("a")
    assert box.nodeCount() == 0
    node.SetAttribute("Role", "input")
    assert box.currentNode() is node


@pytest.mark.parametrize("name", ["setNoneEnabled", "nodes", "currentText", "currentNodeChanged"])
def test_node_box_hides_what_python_cannot_rely_on(make_box, name):
    with pytest.raises((AttributeError, TypeError)):
        getattr(make_box(), name)


def test_a_removed_node_loses_its_tick_silently(slicer, make_box, add):
    first, second, changes = add("a"), add("b"), []
    box = make_box("qMRMLCheckableNodeComboBox")
    box.connect("checkedNodesChanged()", lambda: changes.append(box.checkedNodes()))
    box.check(second)
    box.check(first)
    slicer.mrmlScene.RemoveNode(first)
    assert changes == [(second,), (first, second)]
    assert box.checkedNodes() == (second,)


def test_path_edit_announces_only_paths_that_pass_its_filter(ctk):
    edit, paths = ctk.ctkPathLineEdit(), []
    edit.nameFilters = ["Data (*.csv *.nii.gz)"]
    edit.connect("currentPathChanged(QString)", paths.append)
    for path in ["a.csv", "", "a.CSV", "a.nii.gz"]:
        edit.currentPath = path
    assert paths == ["a.csv"]


def test_slider_clamps_and_respects_blocked_signals(ctk):
    slider, values = ctk.ctkSliderWidget(), []
    slider.connect("valueChanged(double)", values.append)
    slider.value = 200
    slider.blockSignals(True)
    slider.value = -1
    assert (values, slider.value) == ([99.0], 0.0)


def test_ui_file_sets_properties(slicer, qt, ctk):
    panel = slicer.util.loadUI(str(PROBE_UI))
    ui = slicer.util.childWidgetVariables(panel)
    assert ui.volumeSelector.nodeTypes == (VOLUME,)
    assert ui.folderEdit.filters == ctk.ctkPathLineEdit.Dirs | ctk.ctkPathLineEdit.Readable
    assert ui.volumeLabel.alignment == qt.Qt.AlignRight | qt.Qt.AlignVCenter
    assert (ui.slider.minimum, ui.modeCombo.currentText) == (-3.0, "Exact")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ('"addEnabled"', '"addEnable"'),
        ("Qt::Vertical", "Qt::Orientation::Vertical"),
        ('"ctkSliderWidget"', '"ctkSlider"'),
        ("<receiver>volumeSelector", "<receiver>absent"),
        ("<signal>mrmlSceneChanged", "<signal>sceneChanged"),
        ('name="slider"', 'name="folderEdit"'),
        ('row="2"', 'row="1"'),
    ],
)
def test_a_mistake_in_a_ui_file_fails(slicer, tmp_path, right, wrong):
    broken = tmp_path / "Broken.ui"
    broken.write_text(PROBE_UI.read_text().replace(right, wrong))
    with pytest.raises(RuntimeError, match="Could not load"):
        slicer.util.loadUI(str(broken))
