import subprocess
from dataclasses import replace

import highdicom as hd
import numpy as np
import pydicom
import pytest
from pydicom import uid

from dicom_files import item, program, write_dicom, write_exam
from latent_common.errors import InputError
from mammo_risk.analysis import analyze
from mammo_risk.exam import Exam, View
from mammo_risk.export import Finding, export_dicom
from mammo_risk.images.reading import read_mammogram
from mammo_risk.tissue import DENSE, FATTY

PMD = "Percent Fibroglandular Tissue"


def finding_of(path):
    analysis = analyze(read_mammogram(path))
    return Finding(path, analysis.labels, analysis.scores, model="Density model")


@pytest.fixture(scope="module")
def findings(tmp_path_factory, exam):
    """The sample exam, with the upper half of the LMLO's dense tissue erased by a reader."""
    found = {
        at: finding_of(path) for at, path in write_exam(tmp_path_factory.mktemp("in"), exam).items()
    }
    labels, scores = found["LMLO"].labels.copy(), found["LMLO"].scores
    labels[:450][labels[:450] == DENSE] = FATTY
    found["LMLO"] = replace(
        found["LMLO"], labels=labels, scores=scores.of_labels(labels), automatic=scores
    )
    return found


@pytest.fixture(scope="module")
def exported(tmp_path_factory, findings):
    paths = export_dicom(list(findings.values()), tmp_path_factory.mktemp("out"))
    return dict(zip([*findings, "report"], paths, strict=True))


def errors_in(path):
    done = subprocess.run([program("dciodvfy"), path], capture_output=True, errors="replace")
    lines = done.stderr.splitlines()
    assert {"Segmentation", "ComprehensiveSR"} & set(lines), done.stderr
    return [line for line in lines if "Error" in line]


def mask_in(path, source):
    instance = pydicom.dcmread(source).SOPInstanceUID
    segmentation = hd.seg.segread(path)
    if "NumberOfFrames" in pydicom.dcmread(source):
        return segmentation.get_pixels_by_source_frame(instance, [1], combine_segments=True)[0]
    return segmentation.get_pixels_by_source_instance([instance], combine_segments=True)[0]


def test_dciodvfy_finds_no_error(tmp_path, exported):
    for path in exported.values():
        assert errors_in(path) == []
    broken = pydicom.dcmread(exported["LCC"])
    del broken.SegmentationType
    broken.save_as(tmp_path / "broken.dcm")
    assert errors_in(tmp_path / "broken.dcm")


def test_a_segmentation_reads_back_to_the_same_mask(findings, exported):
    for position, finding in findings.items():
        assert np.array_equal(mask_in(exported[position], finding.source), finding.labels)
        written, source = pydicom.dcmread(exported[position]), pydicom.dcmread(finding.source)
        assert written.StudyInstanceUID == source.StudyInstanceUID
        assert "Müller^Zoë".encode("latin-1") in exported[position].read_bytes()
        kind = "SEMIAUTOMATIC" if position == "LMLO" else "AUTOMATIC"
        assert {segment.SegmentAlgorithmType for segment in written.SegmentSequence} == {kind}


def test_the_report_holds_each_view_each_breast_and_the_woman(findings, exported):
    report = hd.sr.srread(exported["report"])
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"
    assert report.PatientName == "Müller^Zoë"
    of_views = report.content.get_volumetric_roi_measurement_groups()
    numbers = {
        group.tracking_identifier: {m.name.meaning: m.value for m in group.get_measurements()}
        for group in of_views + report.content.get_image_measurement_groups()
    }
    for group, (position, finding) in zip(of_views, findings.items(), strict=True):
        segment, segmentation = group.referenced_segment, pydicom.dcmread(exported[position])
        assert segment[0].referenced_sop_instance_uid == segmentation.SOPInstanceUID
        assert segment[1].referenced_sop_instance_uid == finding.scores.origin.instance
        shown = segmentation.pixel_array[segment.referenced_segment_numbers[0] - 1]
        assert np.array_equal(shown, finding.labels == DENSE)
        found = numbers[f"{position} dense"]
        assert found[PMD] == pytest.approx(finding.scores.pmd_percent, abs=1e-3)
        assert found["Dense area"] == pytest.approx(shown.sum() * 0.25**2 / 100, abs=1e-3)
    before = numbers["LMLO dense"]["Percent density before the reader's correction"]
    assert before == pytest.approx(findings["LMLO"].automatic.pmd_percent, abs=1e-3)
    exam = Exam(View(finding.scores) for finding in findings.values())
    assert numbers["Left breast"][PMD] == pytest.approx(exam.breasts["L"].pmd_percent, abs=1e-3)
    assert numbers["Woman"][PMD] == pytest.approx(exam.woman.pmd_percent, abs=1e-3)
    assert b"For research only" in exported["report"].read_bytes()


SYNTHETIC = {
    "SOPClassUID": uid.BreastTomosynthesisImageStorage,
    "ImageType": ["DERIVED", "PRIMARY", "TOMOSYNTHESIS", "GENERATED_2D"],
    "NumberOfFrames": 1,
    "FrameOfReferenceUID": "1.2.3",
    "SharedFunctionalGroupsSequence": [
        item(
            PixelMeasuresSequence=[item(PixelSpacing=[0.25, 0.25], SliceThickness=50)],
            PlaneOrientationSequence=[item(ImageOrientationPatient=[0, -1, 0, -1, 0, 0])],
        )
    ],
    "PerFrameFunctionalGroupsSequence": [
        item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, 0])])
    ],
}
SOURCES = {
    "anonymised, without a pixel size": {},
    "anonymised carelessly": {
        "PatientSex": "U",
        "PatientBirthDate": "00000000",
        "StudyTime": "999999",
        "LossyImageCompression": "",
    },
    "compressed": {"syntax": uid.JPEGLSLossless, "PixelSpacing": [0.2, 0.25]},
    "big endian": {"syntax": uid.ExplicitVRBigEndian},
    "film": {"SOPClassUID": uid.SecondaryCaptureImageStorage, "Modality": "OT"},
    "with a frame of reference": {"FrameOfReferenceUID": "1.2.3", "PatientOrientation": ["A", "R"]},
    "with a position": {
        "FrameOfReferenceUID": "1.2.3",
        "ImagePositionPatient": [0, 0, 0],
        "ImageOrientationPatient": [0, -1, 0, -1, 0, 0],
    },
    "implant": {"BreastImplantPresent": "YES"},
    "Japanese": {"SpecificCharacterSet": ["", "ISO 2022 IR 87"], "PatientName": "山田^花子"},
    "synthetic": SYNTHETIC,
}


@pytest.mark.filterwarnings("ignore:Invalid value for VR")
@pytest.mark.parametrize("kind", SOURCES)
def test_other_sources(tmp_path, exam, kind):
    source = write_dicom(tmp_path / "a.dcm", read_mammogram(exam["RCC"]).pixels, **SOURCES[kind])
    finding = finding_of(source)
    segmentation, report = export_dicom([finding], tmp_path / "out")
    assert np.array_equal(mask_in(segmentation, source), finding.labels)
    assert pydicom.dcmread(report).PatientName == SOURCES[kind].get("PatientName", "")
    assert errors_in(segmentation) == errors_in(report) == []


def test_two_patients_get_two_reports(tmp_path, exam, findings):
    other = finding_of(write_exam(tmp_path, exam, "P2", views=["RCC"])["RCC"])
    mislabelled = replace(other, scores=replace(other.scores, origin=findings["RCC"].scores.origin))
    paths = export_dicom([findings["LCC"], mislabelled], tmp_path / "out")
    reports = [pydicom.dcmread(path) for path in paths if path.name.endswith(".sr.dcm")]
    assert [report.PatientID for report in reports] == ["P1", "P2"]


def test_labels_that_do_not_fit_are_refused_and_nothing_is_written(tmp_path, exam, findings):
    good = findings["LCC"]
    causes = {
        "Only the results of DICOM": replace(good, source=exam["LCC"]),
        "no such file": replace(good, source=tmp_path / "gone.dcm"),
        "not of the file's size": replace(good, labels=good.labels[5:]),
        "do not lie on": replace(good, labels=np.fliplr(good.labels)),
        "0, 1, 2 and 3": replace(good, labels=good.labels * 60),
    }
    for cause, bad in causes.items():
        with pytest.raises(InputError, match=cause):
            export_dicom([findings["RCC"], bad], tmp_path)
    assert not list(tmp_path.iterdir())
