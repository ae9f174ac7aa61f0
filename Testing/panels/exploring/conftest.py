import pytest


@pytest.fixture
def panel(host, slicer, finish):
    """With the sample mapped by the large demonstration model, and every section open."""
    panel = host.open("ManifoldVAE")
    host.click_sample("GeneratedBrains")
    for name in ("generate", "morph", "project", "predict"):
        getattr(panel.ui, f"{name}Section").collapsed = False
    panel.ui.modelComboBox.currentIndex = 1
    panel.ui.tableSelector.setCurrentNode(slicer.util.getNode("generated-brains*"))
    host.click(panel.ui.showButton)
    finish(panel)
    return panel


@pytest.fixture
def click(host, finish):
    def click(panel, name):
        host.click(getattr(panel.ui, f"{name}Button"))
        finish(panel)
        assert [dialog for dialog in host.dialogs if dialog.kind == "error"] == []

    return click
