import re
import shutil

import numpy as np
import pydicom
import pytest
from PIL import Image

from latent_common.errors import InputError
from latent_common.tables import read_table
from mammo_risk.analysis import analyze
from mammo_risk.images.reading import read_mammogram

VIEWS = ("RCC", "LCC", "RMLO", "LMLO")


def assert_back_to_back(host, view):
    for size in ((300, 700), (700, 500)):
        lit = (host.render_slice(f"Mammo{view}", size).min(axis=2) > 50).sum(axis=0)
        from_the_wall = lit if view[0] == "L" else lit[::-1]
        assert from_the_wall[3:8].min() > 100 > from_the_wall[-5:].max()


def test_one_click_hangs_and_scores_an_exam(host, mammo, click, node_ids, assert_overlay_on_tissue):
    host.click_sample("MammoRiskExam")
    click("analyze")
    pmd = {view: mammo.exam.counted[view].scores.pmd_percent for view in VIEWS}
    right, left = (pmd["RCC"] + pmd["RMLO"]) / 2, (pmd["LCC"] + pmd["LMLO"]) / 2
    assert mammo.ui.pmdLabel.text == f"{(left + right) / 2:.1f} %, from 4 views"
    assert mammo.ui.breastsLabel.text.startswith(f"Right {right:.1f} %")
    assert mammo.ui.asymmetryLabel.text.startswith(f"{left - right:+.1f}")
    for row, view in enumerate(VIEWS):
        assert mammo.ui.viewTable.item(row, 1).text() == f"{pmd[view]:.1f}"
        assert_back_to_back(host, view)
        assert_overlay_on_tissue(mammo.exam.counted[view].key, f"Mammo{view}")

    before = node_ids()
    click("analyze")
    assert node_ids() == before
    assert mammo.logic.scoresTable().GetNumberOfRows() == 4

    mammo.ui.viewTable.selectRow(0)
    host.click(mammo.ui.includeCheckBox)
    assert mammo.ui.breastsLabel.text.startswith(f"Right {pmd['RMLO']:.1f} %")
    click("edit")
    assert_overlay_on_tissue(mammo.result)
    host.open("MammoRisk")
    assert_back_to_back(host, "RCC")


def test_views_are_hung_alike_however_they_are_stored(
    host, slicer, mammo, exam, assert_overlay_on_tissue
):
    right, left = (read_mammogram(exam[view]).pixels for view in ("RMLO", "LMLO"))
    oblique = np.array([[0, 0.18, 0.8, 9], [0.3, 0, 0, -40], [0, 0.24, -0.6, 7], [0, 0, 0, 1]])
    volumes = [
        slicer.util.addVolumeFromArray(right[None, :, ::-1].copy(), oblique, "RMLO"),
        slicer.util.addVolumeFromArray(left.T[None].copy(), np.diag([0.3, 0.3, 1, 1]), "LMLO"),
    ]
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    slicer.util.updateTransformMatrixFromArray(transform, np.eye(4)[[2, 0, 1, 3]])
    volumes[1].SetAndObserveTransformNodeID(transform.GetID())
    for view, hung in mammo.logic.analyzeExam(volumes).exam.hanging.items():
        assert_back_to_back(host, view)
        assert_overlay_on_tissue(hung.key, f"Mammo{view}")
    assert not host.render_slice("MammoLCC").any(), "a missing view is empty"


@pytest.mark.parametrize("from_database", [False, True])
def test_stacked_views_are_scored_each(host, slicer, mammo, click, study, node_ids, from_database):
    files = study("series")
    if from_database:
        stack = slicer.util.addVolumeFromArray(
            np.stack([pydicom.dcmread(f).pixel_array for f in files])
        )
        stack.SetAttribute("DICOM.instanceUIDs", "1.0 1.1 1.2 1.3")
        for index, file in enumerate(files):
            host.add_dicom_instance(f"1.{index}", file)
        tree = slicer.mrmlScene.GetSubjectHierarchyNode()
        item = tree.CreateStudyItem(
            tree.CreateSubjectItem(tree.GetSceneItemID(), "Doe"), "Screening"
        )
        tree.SetItemParent(tree.GetItemByDataNode(stack), item)
    else:
        stack = slicer.util.loadVolume(str(files[0]))
    assert stack.GetImageData().GetDimensions()[2] == 4
    host.process_events()
    click("analyze")
    expected = analyze(read_mammogram(files[2])).scores
    assert (len(mammo.exam.counted), mammo.exam.counted["RMLO"].scores.as_row()) == (
        4,
        expected.as_row(),
    )
    assert mammo.ui.studyComboBox.count == 1
    assert mammo.ui.studyComboBox.currentText == (
        "Doe, Screening (4)" if from_database else "W1, 2024-01-05 (4)"
    )
    before = node_ids()
    assert len(mammo.logic.analyzeExam(item if from_database else stack).exam.views) == 4
    assert node_ids() == before


def test_patients_stay_apart_and_a_prior_is_found(host, mammo, click, study, tmp_path):
    (tmp_path / "torn.dcm").write_bytes(b"torn")
    host.answer_file_dialog(
        *study("other", ["RCC"], PatientID="W2", StudyDate="20230101"),
        *study("now", ["LCC", "RMLO"]),
        *study("prior", ["LCC"], StudyDate="20220101"),
        tmp_path / "torn.dcm",
    )
    click("open")
    assert re.match("These are 3 exams.*\nRefused torn.dcm", mammo.ui.statusLabel.text)
    assert set(mammo.exam.counted) == {"LCC", "RMLO"}
    assert (mammo.ui.priorComboBox.count, mammo.ui.priorComboBox.currentText) == (
        2,
        "W1, 2022-01-01",
    )
    assert re.match(r"\+0.0 points .* on 2022-01-01: within .* noise", mammo.ui.changeLabel.text)
    mammo.ui.thresholdSlider.value = 1
    assert re.match("-.* beyond", mammo.ui.changeLabel.text)


def test_pictures_of_several_women_are_not_averaged(host, mammo, exam, tmp_path):
    for name, view in (("ann RCC", "RCC"), ("ann LCC", "LCC"), ("bea LCC", "LCC")):
        shutil.copy(exam[view], tmp_path / f"{name}.png")
    assert [len(each.views) for each in mammo.logic.analyzeExam(tmp_path).exams] == [2, 1]
    host.process_events()
    assert not mammo.ui.changeLabel.visible
    mammo.ui.priorComboBox.currentIndex = 1
    assert "Compared: LCC" in mammo.ui.changeLabel.text


def test_only_ticked_images_are_analyzed(host, mammo, click):
    import qt

    host.click_sample("MammoRiskExam")
    for row in (0, 2, 3):
        mammo.ui.imageList.item(row).setCheckState(qt.Qt.Unchecked)
    click("analyze")
    assert [list(exam.counted) for exam in mammo.logic.exams()] == [["LCC"]]


def test_report_and_dicom_hold_the_corrections(host, mammo, click, study, tmp_path):
    import highdicom

    (file,) = study("a", ["LMLO"], PatientID="<b>W&1")
    host.answer_file_dialog(file)
    click("open")
    mammo.ui.thresholdSlider.value = 0.8
    result = mammo.result
    host.answer_file_dialog(tmp_path / "report.html")
    click("report")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (
        f"<td>{result.scores.pmd_percent:.1f}</td><td>{result.automatic.pmd_percent:.1f}<" in page
    )
    assert all(text in page for text in ("&lt;b&gt;W&amp;1", "Corrected by the reader", "Cumulus"))
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"]
    assert host.dialogs[-1].kind == "opened"

    host.answer_file_dialog(tmp_path / "out")
    click("export")
    written = {pydicom.dcmread(f).Modality: f for f in (tmp_path / "out").rglob("*.dcm")}
    assert set(written) == {"SEG", "SR"}
    segmentation = highdicom.seg.segread(written["SEG"])
    masks = segmentation.get_pixels_by_source_instance(
        [result.automatic.origin.instance],
        segment_numbers=segmentation.get_segment_numbers("Dense tissue"),
    )
    assert np.array_equal(masks.squeeze(), result.labels() == 2)
    file.unlink()
    with pytest.raises(InputError, match="not on this computer"):
        mammo.logic.exportDicom(mammo.exam, tmp_path / "out")


def test_a_cohort_is_scored_from_the_panel(host, mammo, click, exam, tmp_path, node_ids):
    (tmp_path / "in").mkdir()
    Image.open(exam["LCC"]).save(tmp_path / "in" / "a.png")
    (tmp_path / "in" / "torn.png").write_bytes(b"torn")
    host.click(mammo.ui.cohortSection)
    click("cohort")
    assert "Choose the folder" in host.dialogs.pop().text
    mammo.ui.cohortPath.currentPath, mammo.ui.outPath.currentPath = (
        tmp_path / "in",
        tmp_path / "out",
    )
    shown, before = [], node_ids()
    mammo.ui.progressBar.connect("valueChanged(int)", shown.append)
    click("cohort")
    assert mammo.ui.statusLabel.text.startswith("Scored 1 of 2")
    assert read_table(tmp_path / "out" / "scores.csv").text("status") == ["ok", "refused"]
    assert shown and node_ids() == before
    click("review")
    assert host.dialogs[0].text.endswith(".html")
    host.click(mammo.ui.cohortSection)


def test_a_study_opens_straight_from_the_database(
    host, slicer, mammo, click, study, node_ids, assert_overlay_on_tissue
):
    assert not mammo.ui.databaseComboBox.visible
    jane = {"PatientName": "Doe^Jane", "StudyInstanceUID": "1.2.3"}
    files = study("now", ["RCC", "LCC"], negative=True, **jane)
    host.import_dicom(
        *study("prior", ["LCC"], PatientName="Doe^Jane", StudyDate="20220101"),
        *files,
        *study("masks", ["LCC"], Modality="SEG", **jane),
        *study("other", ["RCC"], PatientID="W2", PatientName="Roe^Ann"),
        *study("head", ["RCC"], PatientID="W3", Modality="CT"),
    )
    loaded = slicer.util.loadVolume(str(files[0]), {"singleFile": True})
    host.open("SegmentEditor")
    host.open("MammoRisk")
    studies, search = mammo.ui.databaseComboBox, mammo.ui.patientLineEdit
    assert list(map(studies.itemText, range(studies.count))) == [
        "Choose a study (3)",
        "Roe Ann (W2), 2024-01-05",
        "Doe Jane (W1), 2024-01-05",
        "Doe Jane (W1), 2022-01-01",
    ]
    search.text = "jane DOE"
    mammo.database.search()
    for studies.currentIndex in (2, 1):
        click("analyze")
    assert studies.currentIndex == 0
    assert (mammo.ui.statusLabel.text, mammo.exam.counted["RCC"].key.volume) == ("", loaded)
    left = mammo.exam.counted["LCC"]
    assert left.scores.as_row() == analyze(read_mammogram(files[1])).scores.as_row()
    assert left.key.volume.GetName() == "W1 2024-01-05 LCC"
    assert_overlay_on_tissue(left.key, "MammoLCC")
    assert loaded.GetSpacing()[0] == 4 * left.key.volume.GetSpacing()[0], "and yet at one scale:"
    assert_overlay_on_tissue(mammo.exam.counted["RCC"].key, "MammoRCC")
    assert "on 2022-01-01" in mammo.ui.changeLabel.text

    mammo.logic.setThreshold(left.key, 0.8)
    before = node_ids()
    studies.currentIndex = 1
    click("analyze")
    assert (node_ids(), left.key.isCorrected) == (before, True)
    search.text = ""


def test_a_view_that_the_reader_left_out_stays_out_of_the_dicom_report(mammo, study, tmp_path):
    exam = mammo.logic.analyzeExam(study("a", ["LCC", "LMLO"])).exam
    mammo.logic.setIncluded(exam.counted["LMLO"].key, False)
    report = pydicom.dcmread(mammo.logic.exportDicom(exam, tmp_path / "out")[-1])
    numbers = [float(item.value) for item in report.iterall() if item.keyword == "NumericValue"]
    assert not np.isclose(numbers, exam.woman.pmd_percent, atol=0.01).any()
    assert np.isclose(numbers, exam.counted["LCC"].scores.pmd_percent, atol=0.01).sum() > 1


def test_the_editor_opens_on_the_view_that_was_asked_for(
    host, mammo, study, assert_overlay_on_tissue
):
    mammo.logic.analyze(*study("first", ["RMLO"], PatientID="W2"))
    result = mammo.logic.analyzeExam(study("second", ["LCC", "RCC"])).exam.counted["RCC"].key
    mammo.logic.edit(result)
    assert_overlay_on_tissue(result)
