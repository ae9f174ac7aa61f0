"""Takes the manual's pictures in the test host, from the bundled samples."""

from pathlib import Path

from PIL import Image

import slicer_host

ROOT = Path(__file__).parent.parent
EXAM = ("RCC", "LCC", "RMLO", "LMLO")
MODULES = {
    "MammoRisk": ("MammoRiskExam", "analyzeButton", {f"Mammo{view}": 280 for view in EXAM}),
    "ManifoldVAE": ("GeneratedBrains", "showButton", {"LatentGrid": 800, "LatentMap": 800}),
}
HEIGHT = 960


def take(host, name):
    import slicer

    sample, button, views = MODULES[name]
    host.load_module(ROOT / name / f"{name}.py")
    panel = host.open(name)
    host.click_sample(sample)
    if name == "ManifoldVAE":
        panel.ui.tableSelector.setCurrentNode(slicer.util.getNode("generated-brains*"))
    host.click(getattr(panel.ui, button))
    host.wait_until(lambda: panel.job is None)
    path = ROOT / "Resources" / f"{name}-screenshot.png"
    (panel.parent.parentWidget() or panel.parent).resize(540, HEIGHT)
    host.screenshot(panel.parent, path)
    parts = [Image.open(path).convert("RGB")]
    parts += [
        Image.fromarray(host.render_slice(view, (width, HEIGHT))) for view, width in views.items()
    ]
    picture, left = Image.new("RGB", (sum(part.width for part in parts), HEIGHT)), 0
    for part in parts:
        picture.paste(part, (left, 0))
        left += part.width
    picture.save(path, optimize=True)
    host.reset()


if __name__ == "__main__":
    started = slicer_host.start()
    for module in MODULES:
        take(started, module)
