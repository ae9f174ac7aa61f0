"""From what a user chooses to the images that the worker reads."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from latent_common.errors import InputError
from LatentImagingLib import Nodes
from mammo_risk.corrections import packed
from mammo_risk.exam import Exam
from MammoRiskLib import Results
from MammoRiskLib.Result import Result

# More slices than this are a scan or a tomosynthesis, not the views of one series.
_MOST_STACKED_VIEWS = 16
_STACK = "MammoRisk.Stack"
_POSITION = re.compile(r"(?i)(left|right|l|r)?(cc|mlo)?")


def scans() -> list[Any]:
    """The scene's images, but for stacks whose views have volumes of their own."""
    volumes = list(filter(Nodes.isScan, slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")))
    stacks = {volume.GetNodeReference(_STACK) for volume in volumes}
    return [volume for volume in volumes if volume not in stacks]


def expanded(images: Any) -> list[Any]:
    """Volumes and paths, from one or several of them or of subject hierarchy items."""
    if isinstance(images, int):
        return [volume for volume in scans() if images in _ancestors(volume)]
    if isinstance(images, str | Path):
        return [Path(images).absolute()]
    if isinstance(images, slicer.vtkMRMLNode):
        return [images]
    return list(dict.fromkeys(each for entry in images or () for each in expanded(entry)))


def stackedFiles(volume: Any) -> list[Path]:
    """The files of a series that Slicer has stacked into one volume; otherwise none."""
    voxels = None if isinstance(volume, Path) or not Nodes.isScan(volume) else volume.GetImageData()
    slices = voxels.GetDimensions()[2] if voxels else 0
    if not 1 < slices <= _MOST_STACKED_VIEWS:
        return []
    files = Nodes.sourceFiles(volume)
    return files if len(files) == slices else []


def request(image: Any) -> dict[str, Any]:
    """The arguments of `mammo_risk.loaded.Loaded`."""
    if isinstance(image, Path):
        return {"name": image.name, "file": image}
    voxels, result = Nodes.scanVoxels(image), Results.resultOf(image)
    message = {"name": image.GetName(), "file": Nodes.sourceFile(image)}
    if min(voxels.shape[:3]) > 1:  # It will be refused, and a tomosynthesis is a gigabyte.
        return message | {"volume_shape": voxels.shape[:3]}
    known = result.get("Source") if result else None
    return message | {"voxels": voxels, "voxel_spacing_mm": image.GetSpacing(), "known": known}


def viewRequest(result: Result, withImage: bool = True) -> dict[str, Any]:
    """What `mammo_risk.tasks` calls a view."""
    view = result.view()
    message: dict[str, Any] = {
        "scores": view.scores,
        "include": view.include,
        "automatic": result.automatic if result.isCorrected else None,
        "model": result.cards[0].title if result.cards else "",
    }
    if withImage:
        message |= {"image": request(result.volume), "labels": packed(result.labels())}
    return message


def subjectOf(result: Result) -> str:
    """The woman, for splitting by her. Without tags, namesakes of her exam are taken to be her."""
    exam = Results.examOf(result, Results.allExams())
    return result.automatic.origin.patient or str(
        likelyExam((exam.views[0].key if exam else result).volume)
    )


def volumeFor(image: Any, reply: dict[str, Any], stack: Any = None) -> Any:
    """The volume that a reply is about. A file is loaded, unless it has been before."""
    if not isinstance(image, Path):
        voxels = image.GetImageData() if slicer.mrmlScene.IsNodePresent(image) else None
        if voxels is None or voxels.GetNumberOfPoints() != reply["pixel_count"]:
            raise InputError(_("The mammogram was deleted or replaced while it was analyzed."))
        _rememberDicom(image, reply)
        return image
    for volume in scans():
        isSame = volume.GetAttribute(Nodes.SOURCE_FILE) == reply["file"] or (
            stack and volume.GetNodeReference(_STACK) is stack
        )
        if isSame and np.array_equal(slicer.util.arrayFromVolume(volume), reply["voxels"]):
            return volume
    name = Path(Path(reply["file"]).name.removesuffix(".gz")).stem
    if stack:
        origin = reply["scores"]["origin"]
        name = f"{stack.GetName()} {origin['side']}{origin['view']}"
    volume = Nodes.addVolume(reply["voxels"], Nodes.LPS_TO_RAS @ reply["index_to_lps"], name)
    volume.SetAttribute(Nodes.SOURCE_FILE, reply["file"])
    _rememberDicom(volume, reply)
    if stack and slicer.mrmlScene.IsNodePresent(stack):
        volume.SetNodeReferenceID(_STACK, stack.GetID())
        tree = slicer.mrmlScene.GetSubjectHierarchyNode()
        if (item := tree.GetItemByDataNode(volume)) and (parents := _ancestors(stack)):
            tree.SetItemParent(item, parents[0])
    return volume


def namesake(volume: Any) -> str:
    """A volume's name without side and view: the views of one exam usually share the rest."""
    words = re.split(r"[\W_]+", volume.GetName())
    return " ".join(word for word in words if not _POSITION.fullmatch(word))


def likelyExam(volume: Any) -> tuple[Path | None, str]:
    file = Nodes.sourceFile(volume)
    return file and file.parent, namesake(volume)


def studies() -> list[tuple[str, list[Any]]]:
    """The scene's images in groups that are likely to be exams, each with a title."""
    tree = slicer.mrmlScene.GetSubjectHierarchyNode()
    exams = {
        result.volume: exam for exam in Results.allExams() for result in Results.resultsIn(exam)
    }
    groups = defaultdict(list)
    for volume in scans():
        parents, exam = _ancestors(volume), exams.get(volume)
        key: object
        if study := next((item for item in parents if tree.GetItemLevel(item) == "Study"), None):
            key, title = (
                study,
                f"{tree.GetItemName(tree.GetItemParent(study))}, {tree.GetItemName(study)}",
            )
        elif exam:
            key, title = exam, examTitle(exam)
        else:
            key, title = likelyExam(volume), namesake(volume) or volume.GetName()
        groups[key].append((title, volume))
    return [(group[0][0], [volume for _title, volume in group]) for group in groups.values()]


def examTitle(exam: Exam) -> str:
    volume = exam.views[0].key.volume
    tagged = ", ".join(filter(None, (exam.patient_id, exam.date)))
    return tagged or namesake(volume) or volume.GetName()


def _rememberDicom(volume: Any, reply: dict[str, Any]) -> None:
    """Saving points a volume at a copy without tags, and another computer has only the UID."""
    if reply["source"] and not volume.GetAttribute(Nodes.DICOM_INSTANCES):
        volume.SetAttribute(Nodes.DICOM_INSTANCES, reply["source"]["origin"]["instance"])
        volume.SetAttribute(Nodes.SOURCE_FILE, reply["file"])


def _ancestors(volume: Any) -> list[int]:
    tree, items = slicer.mrmlScene.GetSubjectHierarchyNode(), []
    item = tree.GetItemByDataNode(volume)
    while item and item != tree.GetSceneItemID():
        items.append(item := tree.GetItemParent(item))
    return items
