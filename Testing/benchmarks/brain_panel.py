"""Times the ManifoldVAE panel in the test host.

python -m benchmarks.brain_panel DATA [--volumes N] [--cpu]
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

import slicer_host
from benchmarks.mammo_panel import FRAMES, ROOT, Watch
from latent_common.tables import write_csv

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--volumes", type=int, default=400)
    parser.add_argument("--cpu", action="store_true", help="processor time, not the clock's")
    arguments = parser.parse_args()
    host = slicer_host.start()
    host.load_module(ROOT / "ManifoldVAE" / "ManifoldVAE.py")
    with tempfile.TemporaryDirectory() as folder:
        time_panel(host, arguments.data, arguments.volumes, Path(folder), arguments.cpu)


if __name__ == "__main__":
    main()
