import pytest

from typedburr.tracking import LocalTrackingClient


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def tracker(tmp_path):
    return LocalTrackingClient("demo", tmp_path / "tracked runs")
