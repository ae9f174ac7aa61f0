import pytest


@pytest.fixture
def slicer(host, root):
    """The `slicer` module, with both of ours loaded."""
    for name in ("MammoRisk", "ManifoldVAE"):
        host.load_module(root / name / f"{name}.py")
    import slicer

    return slicer


@pytest.fixture
def finish(host):
    """Wait until a panel's jobs are done."""
    return lambda panel: host.wait_until(lambda: panel.job is None, timeout_s=180)


@pytest.fixture
def node_ids(slicer):
    return lambda: {node.GetID() for node in slicer.mrmlScene.GetNodes()}
