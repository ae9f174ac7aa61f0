"""Time and memory at the usual size and at about ten times that, each in a fresh process.

python -m benchmarks.growth DATA [--only NAME...]
"""

import argparse
import itertools
import multiprocessing
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil

import slicer_host
from benchmarks.brain_panel import MB, REAL_VOLUMES
from benchmarks.mammo_panel import ROOT, write_exam
from latent_common.tables import Table
from manifold_vae.bundled import DEMONSTRATION_MODELS

STEPS_IN_3D = 20


def timed(name, work):
    """Prints the time of `work`, and the peak memory of this process and its worker together."""
    processes, done = [psutil.Process(), *psutil.Process().children(True)], threading.Event()

    def size():
        return sum(process.memory_info().rss for process in processes) / MB

    def sample():
        while not done.wait(0.01):
            sizes.append(size())

    sizes, began = [size()], time.perf_counter()
    threading.Thread(target=sample, daemon=True).start()
    result = work()
    done.set()
    taken, peak = time.perf_counter() - began, max(*sizes, size())
    print(f"  {name:50}{taken:8.2f} s{peak:8.0f} MB, from {sizes[0]:.0f}", flush=True)
    return result


def film(zoom, data, folder):
    slicer_host.start().load_module(ROOT / "MammoRisk" / "MammoRisk.py")
    import slicer

    logic, (file,) = slicer.util.getModuleLogic("MammoRisk"), write_exam(folder, 1, zoom)
    # The worker imports its libraries, on another image.
    logic.exportDicom(logic.analyzeExam(write_exam(folder / "small", 1)).exam, folder / "small")
    slicer.mrmlScene.Clear(0)
    volume = slicer.util.loadVolume(str(file), {"singleFile": True})
    print(f"A film of {volume.GetImageData().GetNumberOfPoints() / 1e6:.0f} megapixels")
    result = timed("Analysis", lambda: logic.analyze(volume))
    timed("First move of the threshold", lambda: logic.setThreshold(result, 0.6))
    exam = logic.exam(volume)
    timed("Report", lambda: logic.writeReport(exam, folder / "report.html"))
    timed("DICOM export", lambda: logic.exportDicom(exam, folder / "export"))
    assert timed("Scene save", lambda: slicer.util.saveScene(str(folder / "scene.mrb")))
    logic.worker().shutDown()


def brains(count, data, folder):
    slicer_host.start().load_module(ROOT / "ManifoldVAE" / "ManifoldVAE.py")
    import slicer

    from manifold_vae.clinical.labels import labels_of
    from manifold_vae.clinical.matching import match_subjects
    from manifold_vae.exploring.columns import predict_column
    from manifold_vae.exploring.comparison import compare
    from manifold_vae.exploring.projection import project
    from manifold_vae.maps.thumbnails import thumbnail_map
    from manifold_vae.maps.tsne import map_cohort
    from manifold_vae.model import load_model
    from manifold_vae.scans.cohort import Cohort
    from manifold_vae.scans.slicing import BrainSlice

    model = load_model(DEMONSTRATION_MODELS[120])
    codes, names = model.sample_prior(count), [f"sub-{number}" for number in range(count)]
    cohort = Cohort(list(map(BrainSlice, names, model.generate(codes))))
    match = match_subjects(names, Table("t", {"id": names, "Age": list(map(str, codes[:, 0]))}))
    print(f"{count} generated brains")
    mapped = timed("Map", lambda: map_cohort(model, cohort))
    thumbnails = timed("Map of slices", lambda: thumbnail_map(mapped))
    timed("Projection", lambda: list(project(model, mapped, Cohort(cohort.slices[:1]))))
    timed("Prediction", lambda: predict_column(model, mapped, labels_of(match, "Age")))
    timed("Comparison", lambda: compare(model, mapped))
    logic = slicer.util.getModuleLogic("ManifoldVAE")
    node = logic.loadModel(DEMONSTRATION_MODELS[120])
    timed("Map into the scene", lambda: logic.storedMap.store(mapped, thumbnails, node))
    assert timed("Scene save", lambda: slicer.util.saveScene(str(folder / "scene.mrb")))


def training_in_3d(count, data, folder):
    from manifold_vae.model import train_model
    from manifold_vae.scans.cohort import Cohort, read_cohort
    from manifold_vae.scans.slicing import VOLUME, SliceChoice
    from manifold_vae.vae.recipes import recipe_named

    choice, recipe = SliceChoice(VOLUME), recipe_named("default", STEPS_IN_3D)
    real = read_cohort(sorted((data / "ds000228").rglob("*.nii*"))[:REAL_VOLUMES], choice).slices
    copies = [
        replace(brain, source=f"sub-{number}", pixels=brain.pixels.copy())
        for number, brain in zip(range(count), itertools.cycle(real))
    ]
    print(f"{count} volumes, copies of {len(real)}")
    timed(
        f"Training, {STEPS_IN_3D} steps", lambda: train_model(Cohort(copies), choice, recipe=recipe)
    )


SIZES = {film: (1, 3), brains: (400, 4000), training_in_3d: (140, 1400)}


def main():
    names = [work.__name__ for work in SIZES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    for work, sizes in SIZES.items():
        for size in sizes if work.__name__ in arguments.only else ():
            fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            with tempfile.TemporaryDirectory() as folder, fresh:
                fresh.submit(work, size, arguments.data, Path(folder)).result()


if __name__ == "__main__":
    main()
