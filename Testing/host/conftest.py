import importlib

import pytest


@pytest.fixture
def slicer(host):
    return importlib.import_module("slicer")


@pytest.fixture
def qt(host):
    return importlib.import_module("qt")


@pytest.fixture
def ctk(host):
    return importlib.import_module("ctk")
