"""Writes test mammograms as DICOM."""

import numpy as np
from pydicom import Dataset, uid


def write_dicom(path, pixels, bits=12, photometric="MONOCHROME2", **tags):
    dataset = Dataset()
    dataset.SOPClassUID = uid.DigitalMammographyXRayImageStorageForPresentation
    dataset.Modality = "MG"
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = uid.generate_uid(), uid.generate_uid()
    dataset.set_pixel_data(np.ascontiguousarray(pixels, np.uint16), photometric, bits)
    dataset.update(tags)
    dataset.save_as(path, enforce_file_format=True)
    return path
