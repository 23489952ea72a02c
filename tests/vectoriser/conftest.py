import pytest

from bco_gym.vectoriser import pace


@pytest.fixture
def _stopped_clock(monkeypatch):
    """A batch then never finds itself too slow, so a test can tell why episodes left it."""
    monkeypatch.setattr(pace, "clock", lambda: 0.0)


@pytest.fixture(params=["real clock", "stopped clock"])
def clock_runs(request):
    """Users play with the real clock. With the stopped one, the batch is sure to do the work."""
    if request.param == "stopped clock":
        request.getfixturevalue("_stopped_clock")
    return request.param == "real clock"
