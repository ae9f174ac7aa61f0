from pathlib import Path

import pytest

pytest_plugins = ["slicer_host.plugin"]

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def exam():
    """The sample exam's files, by view."""
    files = (ROOT / "MammoRisk" / "Resources" / "Samples").glob("*.png")
    return {path.stem.rpartition("-")[2]: path for path in files}


@pytest.fixture(scope="session")
def brains():
    """The folder of generated brains, with their table."""
    return ROOT / "ManifoldVAE" / "Resources" / "Samples"
