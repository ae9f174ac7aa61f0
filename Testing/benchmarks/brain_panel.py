"""Times the ManifoldVAE panel in the test host, and its engine as the cohort grows.

python -m benchmarks.brain_panel DATA [--volumes N] [--brains N...] [--cpu]
"""

import argparse
import functools
import tempfile
import threading
import time
from pathlib import Path
from statistics import median

import numpy as np
import psutil

import slicer_host
from benchmarks.mammo_panel import FRAMES, ROOT, Watch
from latent_common.tables import Table, write_csv
from manifold_vae.bundled import DEMONSTRATION_MODELS

REAL_VOLUMES = 21
VOLUMES_IN_3D = 12
MB = 1e6


def load_cohort(data, count, folder):
    """Distinct volumes, each a blend of two real ones. Returns their table."""
    import slicer

    from LatentImagingLib import Nodes

    files = sorted((data / "ds000228").rglob("*.nii*"))[: min(REAL_VOLUMES, count)]
    real = [slicer.util.loadVolume(str(file), {"show": False}) for file in files]
    arrays = [slicer.util.arrayFromVolume(node).astype(np.float32) for node in real]
    to_ras, random, rows = Nodes.ijkToRas(real[0]), np.random.default_rng(0), []
    slicer.mrmlScene.Clear(0)
    for number in range(count):
        (first, second), share = random.choice(len(arrays), 2, replace=False), random.random()
        voxels = share * arrays[first] + (1 - share) * arrays[second]
        Nodes.addVolume(voxels, to_ras, f"sub-{number}", (0, float(voxels.max())))
        rows.append({"id": f"sub-{number}", "Age": share * first + (1 - share) * second})
    write_csv(folder / "table.csv", rows)
    return folder / "table.csv"


def slide(host, panel, watch, name):
    """From the slider's move to the brain in its node."""
    for frame in range(FRAMES):
        with watch.timing(name):
            panel.ui.axis1Slider.value = (frame + 1) / 10
            panel.live.settle()
            host.process_events()


def time_panel(host, data, count, folder, cpu):
    import slicer

    panel = host.open("ManifoldVAE")
    ui, logic, watch = panel.ui, panel.logic, Watch(host, panel, cpu)
    table = load_cohort(data, count, folder)
    host.process_events()
    ui.tableSelector.setCurrentNode(logic.loadTable(table))
    ui.newScanSelector.setCurrentNode(logic.scans()[0])
    ui.iterationsSpinBox.value = 50
    host.process_events()
    watch.until_idle()
    watch.click("Contact sheet", "sheetButton")
    watch.click("Short training, map and grid", "trainButton")
    slide(host, panel, watch, "Slider frame")
    with watch.timing("Selecting 48 points"):
        panel.exploring.select(logic.storedMap.subjects()[:48])
    for name in ("morph", "project", "predict", "compare"):
        watch.click(name.capitalize(), f"{name}Button")
    assert ui.projectionLabel.text and ui.predictionLabel.text
    host.answer_file_dialog(folder / "export")
    watch.click("Export", "exportButton")

    for volume in logic.scans()[VOLUMES_IN_3D:]:
        slicer.mrmlScene.RemoveNode(volume)
    ui.planeComboBox.currentIndex, ui.iterationsSpinBox.value = 3, 1
    watch.click("3-D: one step, map and grid", "trainButton")
    slide(host, panel, watch, "Slider frame, 3-D")
    watch.click("3-D: morph", "morphButton")
    logic.saveModel(panel.models.current(), before := folder / "before")
    with watch.timing(f"Scene save with a model of {before.stat().st_size / MB:.0f} MB"):
        assert slicer.util.saveScene(str(folder / "scene.mrb"))
    slicer.util.loadScene(str(folder / "scene.mrb"), {"clear": True})
    host.process_events()
    logic.saveModel(panel.models.current(), after := folder / "after")
    assert after.read_bytes() == before.read_bytes()
    slicer.mrmlScene.Clear(0)

    print(f"The panel with {count} volumes loaded, and {VOLUMES_IN_3D} in 3-D")
    for name, seconds in watch.seconds.items():
        note = f"{1 / median(seconds):.0f} frames a second" if name.startswith("Slider") else ""
        print(f"  {name:50}{1000 * median(seconds):8.0f} ms  {note}".rstrip(), flush=True)


def report(name, work, cpu):
    """Prints the time of `work`, and this process's peak memory meanwhile."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def sample():
        while not done.wait(0.01):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    began = (clock := time.process_time if cpu else time.perf_counter)()
    result = work()
    done.set()
    peak, before = max(sizes) / MB, sizes[0] / MB
    print(f"  {name:50}{clock() - began:8.2f} s{peak:8.0f} MB, from {before:.0f}", flush=True)
    return result


def time_engine(count, folder, cpu):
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

    model, timed = load_model(DEMONSTRATION_MODELS[120]), functools.partial(report, cpu=cpu)
    codes, names = model.sample_prior(count), [f"sub-{number}" for number in range(count)]
    cohort = Cohort(list(map(BrainSlice, names, model.generate(codes))))
    match = match_subjects(names, Table("t", {"id": names, "Age": list(map(str, codes[:, 0]))}))
    print(f"The engine with {count} generated brains")
    mapped = timed("Map", lambda: map_cohort(model, cohort))
    thumbnails = timed("Map of slices", lambda: thumbnail_map(mapped))
    timed("Projection", lambda: list(project(model, mapped, Cohort(cohort.slices[:1]))))
    timed("Prediction", lambda: predict_column(model, mapped, labels_of(match, "Age")))
    timed("Comparison", lambda: compare(model, mapped))
    logic = slicer.util.getModuleLogic("ManifoldVAE")
    node = logic.loadModel(DEMONSTRATION_MODELS[120])
    timed("Map into the scene", lambda: logic.storedMap.store(mapped, thumbnails, node))
    assert timed("Scene save", lambda: slicer.util.saveScene(str(folder / "scene.mrb")))
    slicer.mrmlScene.Clear(0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--volumes", type=int, default=400, help="0 skips the panel")
    parser.add_argument("--brains", type=int, nargs="*", default=[400, 4000])
    parser.add_argument("--cpu", action="store_true", help="processor time, not the clock's")
    arguments = parser.parse_args()
    host = slicer_host.start()
    host.load_module(ROOT / "ManifoldVAE" / "ManifoldVAE.py")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.volumes:
            time_panel(host, arguments.data, arguments.volumes, Path(folder), arguments.cpu)
        for count in arguments.brains:
            time_engine(count, Path(folder), arguments.cpu)


if __name__ == "__main__":
    main()
