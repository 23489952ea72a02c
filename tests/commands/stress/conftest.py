import pytest

from bco_gym.commands.stress import page


@pytest.fixture(autouse=True)
def _no_figures(request, monkeypatch):
    """Even drawing them is a large part of a small game. `figures` gets the first page's."""
    first = [page.draw] if "figures" in request.fixturenames else []
    monkeypatch.setattr(page, "draw", lambda *given: first and first.pop()(*given))
