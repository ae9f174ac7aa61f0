"""Writes test mammograms as DICOM."""

import shutil
import subprocess

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import Dataset, uid

_DCMTK_OPTIONS = {uid.JPEGLosslessSV1: "+e1", uid.JPEGLossless: "+el", uid.JPEGExtended12Bit: "+ee"}


def write_dicom(path, pixels, bits=12, photometric="MONOCHROME2", syntax=None, **tags):
    """Signed if any pixel is negative."""
    dataset = Dataset()
    dataset.SOPClassUID = uid.DigitalMammographyXRayImageStorageForPresentation
    dataset.Modality = "MG"
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = uid.generate_uid(), uid.generate_uid()
    kind = f"{'i' if pixels.min() < 0 else 'u'}{1 if bits <= 8 else 2}"
    dataset.set_pixel_data(np.ascontiguousarray(pixels, kind), photometric, bits)
    dataset.update(tags)
    if syntax in (uid.RLELossless, uid.JPEGLSLossless):
        dataset.compress(syntax)
    elif syntax and not syntax.is_compressed:
        dataset.file_meta.TransferSyntaxUID = syntax
        if syntax == uid.ExplicitVRBigEndian:
            dataset.PixelData = np.asarray(pixels, f">{kind}").tobytes()
    pydicom.dcmwrite(path, dataset, enforce_file_format=True)
    if syntax == uid.JPEG2000Lossless:
        _compress_with_itk(path, dataset)
    elif syntax in _DCMTK_OPTIONS:
        subprocess.run([program("dcmcjpeg"), _DCMTK_OPTIONS[syntax], path, path], check=True)
    assert not syntax or pydicom.filereader.read_file_meta_info(path).TransferSyntaxUID == syntax
    return path


def _compress_with_itk(path, dataset):
    """ITK writes tags of its own, so its compressed pixels go back into the original file."""
    image = sitk.GetImageFromArray(dataset.pixel_array)
    sitk.WriteImage(image, path, True, imageIO="GDCMImageIO", compressor="JPEG2000")
    compressed = pydicom.dcmread(path)
    dataset["PixelData"] = compressed["PixelData"]
    dataset.file_meta.TransferSyntaxUID = compressed.file_meta.TransferSyntaxUID
    dataset.save_as(path, enforce_file_format=True)


def with_frame(path, frame, syntax, **tags):
    """Put pixels that another encoder compressed into a written file."""
    dataset = pydicom.dcmread(path)
    dataset.update({"PixelData": pydicom.encaps.encapsulate([frame]), **tags})
    dataset["PixelData"].VR, dataset.file_meta.TransferSyntaxUID = "OB", syntax
    dataset.save_as(path)
    return path


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is missing: run Testing/system-libraries.sh")


def item(**tags):
    dataset = Dataset()
    dataset.update(tags)
    return dataset


def coded_view(view, *modifiers):
    """The value of ViewCodeSequence, from code values."""
    modifiers = [item(CodeValue=code) for code in modifiers]
    return [item(CodeValue=view, ViewModifierCodeSequence=modifiers)]


def write_exam(folder, exam, patient="P1", date="20240301", views=None, **tags):
    """The sample exam as one study. Returns its files by position."""
    from mammo_risk.images.reading import read_mammogram

    folder.mkdir(parents=True, exist_ok=True)
    shared = {
        "SpecificCharacterSet": "ISO_IR 100",
        "PatientID": patient,
        "PatientName": "Müller^Zoë",
        "PatientBirthDate": "19610412",
        "StudyDate": date,
        "StudyInstanceUID": uid.generate_uid(),
        "ImagerPixelSpacing": [0.25, 0.25],
    }
    return {
        position: write_dicom(
            folder / f"IM{number}.dcm",
            read_mammogram(exam[position]).pixels.astype(int) * 16,
            **{**shared, "ImageLaterality": position[0], "ViewPosition": position[1:], **tags},
        )
        for number, position in enumerate(views or sorted(exam))
    }
