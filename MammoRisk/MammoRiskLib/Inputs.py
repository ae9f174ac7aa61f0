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
from mammo_risk.corrections import label_counts
from mammo_risk.exam import Exam
from MammoRiskLib import Results
from MammoRiskLib.Database import Study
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
    """Volumes and paths, from one or several of them, of studies or of subject hierarchy items."""
    if isinstance(images, Study):  # What is in the scene already may have been corrected.
        sources = ((Nodes.sourceFiles(volume), volume) for volume in scans())
        loaded = {files[0]: volume for files, volume in sources if len(files) == 1}
        return [loaded.get(file, file) for file in images.files()]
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
    if not slicer.mrmlScene.IsNodePresent(image):
        raise gone()
    voxels, result = Nodes.scanVoxels(image), Results.resultOf(image)
    message = {"name": image.GetName(), "file": Nodes.sourceFile(image)}
    if min(voxels.shape[:3]) > 1:  # It will be refused, and a tomosynthesis is a gigabyte.
        return message | {"volume_shape": voxels.shape[:3]}
    known = result.get("Source") if result else None
    return message | {"voxels": voxels, "voxel_spacing_mm": image.GetSpacing(), "known": known}


def viewRequest(result: Result, withImage: bool = True) -> dict[str, Any]:
    """What `mammo_risk.tasks` calls a view."""
    if Results.resultOf(result.volume) != result:
        raise gone()
    view = result.view()
    message: dict[str, Any] = {
        "scores": view.scores,
        "include": view.include,
        "automatic": result.automatic if result.isCorrected else None,
        "model": result.cards[0].title if result.cards else "",
    }
    if withImage:
        message |= {"image": request(result.volume), "labels": result.packedLabels()}
    return message


def subjectsOf(results: list[Result]) -> list[str]:
    """The women, for splitting by them. Without tags, namesakes of her exam are taken to be her."""
    firsts = {view.key: exam.views[0].key for exam in Results.allExams() for view in exam.views}
    return [
        result.automatic.origin.patient or str(likelyExam(firsts.get(result, result).volume))
        for result in results
    ]


def stillAsAnalyzed(volume: Any, reply: dict[str, Any]) -> Any:
    voxels = volume.GetImageData() if slicer.mrmlScene.IsNodePresent(volume) else None
    if voxels is None or voxels.GetNumberOfPoints() != label_counts(reply["automatic"]).sum():
        raise gone()
    _rememberDicom(volume, reply)
    return volume


def load(reply: dict[str, Any], stack: Any) -> Any:
    """The volume of the file that a reply is about. None is loaded twice."""
    for volume in scans():
        isSame = volume.GetAttribute(Nodes.SOURCE_FILE) == reply["file"] or (
            stack and volume.GetNodeReference(_STACK) is stack
        )
        if isSame and np.array_equal(slicer.util.arrayFromVolume(volume), reply["voxels"]):
            return volume
    toRas = Nodes.LPS_TO_RAS @ reply["index_to_lps"]
    volume = Nodes.addVolume(reply.pop("voxels"), toRas, _nameFor(reply, stack), reply["window"])
    volume.SetAttribute(Nodes.SOURCE_FILE, reply["file"])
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


def gone() -> InputError:
    return InputError(_("The mammogram was deleted or replaced before the work was done."))


def _nameFor(reply: dict[str, Any], stack: Any) -> str:
    """Archives name DICOM files by numbers, so their tags make a better name."""
    origin = reply["scores"]["origin"]
    stem = Path(Path(reply["file"]).name.removesuffix(".gz")).stem
    # A guess must stay out of the name, or the next analysis would take it as known.
    isKnown = "pixels" not in (origin["side_source"], origin["view_source"])
    position = origin["side"] + origin["view"] if isKnown else stem
    if stack:
        return f"{stack.GetName()} {position}"
    words = origin["patient_id"], origin["date"], position
    return " ".join(filter(None, words)) if origin["patient_id"] else stem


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
