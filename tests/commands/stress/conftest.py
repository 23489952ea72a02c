import pytest

from bco_gym.commands.stress import page


@pytest.fixture
def figures():
    """Asks for the figures of the test's first page to be drawn."""


@pytest.fixture(autouse=True)
def _no_figures(request, monkeypatch):
    """Drawing them takes longer than the small games of most tests."""
    first = [page.draw] if "figures" in request.fixturenames else []
    monkeypatch.setattr(page, "draw", lambda *given: first and first.pop()(*given))
