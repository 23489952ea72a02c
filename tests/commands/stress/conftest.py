import pytest

from bco_gym.commands.stress import page
from bco_gym.report.drawing import Gallery


@pytest.fixture
def figures():
    """Asks for the page's figures to be drawn."""


@pytest.fixture(autouse=True)
def _no_figures(request, monkeypatch):
    """Drawing them takes longer than the small games of most tests."""
    if "figures" not in request.fixturenames:
        monkeypatch.setattr(page, "_figures", lambda result, charts: Gallery())
