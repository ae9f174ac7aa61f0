"""Takes the manual's pictures in the test host, from the bundled samples."""

from pathlib import Path

from PIL import Image

import slicer_host

ROOT = Path(__file__).parent.parent
EXAM = ("RCC", "LCC", "RMLO", "LMLO")


def open_with_sample(host, module, sample):
    host.reset()
    host.load_module(ROOT / module / f"{module}.py")
    panel = host.open(module)
    host.click_sample(sample)
    return panel


def click(host, panel, button):
    host.click(button)
    host.wait_until(lambda: panel.job is None)


def take(host, name, widget, views, height=960):
    """The widget beside slice views, which are given with their widths."""
    path = ROOT / "Resources" / f"{name}.png"
    host.screenshot(widget, path)
    parts = [Image.open(path).convert("RGB")]
    parts += [Image.fromarray(host.render_slice(view, (w, height))) for view, w in views.items()]
    picture, left = Image.new("RGB", (sum(part.width for part in parts), height)), 0
    picture.paste(parts[0].getpixel((0, parts[0].height - 1)), (0, 0, parts[0].width, height))
    for part in parts:
        picture.paste(part, (left, 0))
        left += part.width
    picture.save(path, optimize=True)


def whole(panel):
    (panel.parent.parentWidget() or panel.parent).resize(540, 960)
    return panel.parent


def mammograms(host):
    panel = open_with_sample(host, "MammoRisk", "MammoRiskExam")
    click(host, panel, panel.ui.analyzeButton)
    take(host, "MammoRisk-screenshot", whole(panel), {f"Mammo{view}": 280 for view in EXAM})
    panel.ui.thresholdSlider.value = 0.8
    host.wait_until(lambda: panel.ui.resetButton.enabled)
    take(host, "MammoRisk-correction", panel.ui.correctSection, {"MammoLMLO": 280}, 400)


def brains(host):
    import slicer

    panel = open_with_sample(host, "ManifoldVAE", "GeneratedBrains")
    panel.ui.tableSelector.setCurrentNode(slicer.util.getNode("generated-brains*"))
    click(host, panel, panel.ui.showButton)
    take(host, "ManifoldVAE-screenshot", whole(panel), {"LatentGrid": 800, "LatentMap": 800})
    panel.ui.projectSection.collapsed = False
    panel.ui.newScanSelector.setCurrentNode(panel.logic.scans()[0])
    click(host, panel, panel.ui.projectButton)
    views = dict.fromkeys(("LatentScan", "LatentBrain", "LatentDifference"), 240)
    take(host, "ManifoldVAE-projection", panel.ui.projectSection, views, 280)


if __name__ == "__main__":
    started = slicer_host.start()
    mammograms(started)
    brains(started)
    started.reset()
