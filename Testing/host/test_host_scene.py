import numpy as np
import pytest

from slicer_host import HostError

PIXELS = np.arange(12 * 8, dtype=np.uint8).reshape(12, 8)
CUSTOM_LAYOUT = """<layout type="horizontal">
  <item><view class="vtkMRMLSliceNode" singletontag="Extra">
    <property name="orientation" action="default">Axial</property></view></item>
  <item><view class="vtkMRMLPlotViewNode" singletontag="ExtraPlot"/></item>
</layout>"""


@pytest.fixture
def write_picture(host, tmp_path):
    import SimpleITK as sitk

    def write(name):
        sitk.WriteImage(sitk.GetImageFromArray(PIXELS), str(tmp_path / name))
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", ["scan.png", "scan.tif", "scan.nii.gz"])
def test_load_volume(slicer, write_picture, name):
    path = write_picture(name)
    node = slicer.util.loadVolume(path)
    assert node.GetName() == "scan"
    assert node.GetStorageNode().GetFileName() == path.as_posix()
    np.testing.assert_array_equal(slicer.util.arrayFromVolume(node), PIXELS[None])
    red = slicer.app.layoutManager().sliceWidget("Red")
    assert red.mrmlSliceCompositeNode().GetBackgroundVolumeID() == node.GetID()


def test_numbered_pictures_need_single_file(slicer, write_picture):
    write_picture("scan1.png")
    path = write_picture("scan2.png")
    with pytest.raises(RuntimeError, match="singleFile"):
        slicer.util.loadVolume(path)
    assert slicer.util.loadVolume(path, {"singleFile": True}).GetName() == "scan2"


def test_an_unreadable_file_raises(slicer, tmp_path):
    (tmp_path / "broken.png").write_text("not a picture")
    with pytest.raises(RuntimeError, match="Failed to load"):
        slicer.util.loadVolume(tmp_path / "broken.png")


def test_scene_round_trip_keeps_data_and_hierarchy(slicer, write_picture, tmp_path):
    (tmp_path / "ages.csv").write_text("age\n40\n")
    slicer.util.loadTable(tmp_path / "ages.csv")
    volume = slicer.util.loadVolume(write_picture("scan.png"))
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    folder = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), "Folder")
    hierarchy.SetItemParent(hierarchy.GetItemByDataNode(volume), folder)
    assert slicer.util.saveScene(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear(0)
    slicer.util.loadScene(tmp_path / "scene.mrb")

    volume = slicer.util.getNode("scan")
    np.testing.assert_array_equal(slicer.util.arrayFromVolume(volume), PIXELS[None])
    assert slicer.util.getNode("ages").GetCellText(0, 0) == "40"
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    parent = hierarchy.GetItemParent(hierarchy.GetItemByDataNode(volume))
    assert hierarchy.GetItemName(parent) == "Folder"


def test_only_the_button_calls_a_custom_downloader(host, write_picture):
    import SampleData

    sources = []
    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        sampleName="HostSample",
        uris=write_picture("sample.png").as_uri(),
        fileNames="host-sample.png",
        nodeNames="Sample",
        customDownloader=sources.append,
    )
    node = SampleData.downloadSample("HostSample")
    assert (node.GetName(), node.GetStorageNode(), sources) == ("Sample", None, [])
    host.click_sample("HostSample")
    assert [source.nodeNames for source in sources] == [["Sample"]]


@pytest.mark.parametrize("repeat", [1, 2])
def test_a_view_exists_only_after_a_layout_has_shown_it(host, slicer, repeat):
    manager = slicer.app.layoutManager()
    layout_node = manager.layoutLogic().GetLayoutNode()
    if not layout_node.IsLayoutDescription(990):
        layout_node.AddLayoutDescription(990, CUSTOM_LAYOUT)
    assert (manager.sliceWidget("Extra"), manager.plotViewCount) == (None, 0)
    manager.setLayout(990)
    assert set(manager.sliceViewNames()) == {"Red", "Green", "Yellow", "Extra"}
    assert manager.plotWidget(0).mrmlPlotViewNode().GetSingletonTag() == "ExtraPlot"
    volume = slicer.util.addVolumeFromArray(PIXELS[None])
    slicer.util.setSliceViewerLayers(background=volume, fit=True, rotateToVolumePlane=True)
    assert host.render_slice("Extra", 64).max() > 200
    with pytest.raises(HostError, match="does not show"):
        host.render_slice("Red")


def test_show_chart_in_layout_makes_a_plot_view(slicer):
    chart = slicer.util.plot(np.ones((3, 2)), xColumnIndex=0)
    view = slicer.app.layoutManager().plotWidget(0).mrmlPlotViewNode()
    assert view.GetPlotChartNodeID() == chart.GetID()


@pytest.mark.parametrize("reopened", [False, True])
def test_overlay_is_blended_over_the_image(host, slicer, tmp_path, reopened):
    assert host.render_slice("Red", 200).max() == 0
    image = np.full((1, 40, 40), 128, np.uint8)
    volume = slicer.util.addVolumeFromArray(image, np.diag([-1.0, -1.0, 1.0, 1.0]))
    volume.GetDisplayNode().AutoWindowLevelOff()
    volume.GetDisplayNode().SetWindowLevelMinMax(0, 255)
    segmentation = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    segmentation.CreateDefaultDisplayNodes()
    segmentation.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    segmentation.GetSegmentation().AddEmptySegment("top", "top", (1, 0, 0))
    mask = np.zeros_like(image)
    mask[:, :20, :20] = 1
    slicer.util.updateSegmentBinaryLabelmapFromArray(mask, segmentation, "top", volume)
    slicer.util.setSliceViewerLayers(background=volume, fit=True)
    if reopened:
        assert slicer.util.saveScene(str(tmp_path / "scene.mrb"))
        slicer.util.loadScene(tmp_path / "scene.mrb", {"clear": True})

    picture = host.render_slice("Red", 200)
    np.testing.assert_allclose(picture[50, 50], (191, 64, 64), atol=3)
    np.testing.assert_allclose(picture[[50, 150], [150, 50]], 128, atol=1)
    assert host.render_slice("Red", (120, 80)).shape == (80, 120, 3)
