"""The example notebook, run at a small size in a real kernel."""

import json
import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from support import EXAMPLES, ROOT

NOTEBOOK = EXAMPLES / "from_training_to_verdict.ipynb"
SMALL = "milestones, episodes, tune_rounds = [4096, 73_728], 64, 20_000"
REPORT = """
import json
print(json.dumps({
    "curve": curve.hindsight_mean.tolist(),
    "errors": curve.hindsight_se.tolist(),
    "attacks": attacks.hindsight_mean.to_dict(),
    "verdict": result.verdict,
    "score": [info["score"], task.score(info["regret_hindsight"])],
    "repaired": repaired.regret.hindsight.quantile / repaired.bounds.own,
}))
"""


def test_it_is_stored_without_outputs():
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


def test_it_goes_from_training_to_a_verdict_and_leaves_no_file(tmp_path_factory):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    [sizes] = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
    sizes.source = SMALL
    notebook.cells.append(nbformat.v4.new_code_cell(REPORT))
    settings = str(tmp_path_factory.mktemp("ipython"))  # A user's own profile must not reach it.
    environment = os.environ | {"IPYTHONDIR": settings, "PYTHONPATH": str(ROOT)}
    environment.pop("MPLBACKEND", None)
    NotebookClient(notebook, timeout=600).execute(env=environment)
    assert [*Path().iterdir()] == []

    def outputs(words):
        [cell] = [c for c in notebook.cells if c.cell_type == "code" and words in c.source]
        return cell.outputs

    found = json.loads(outputs("json.dumps")[0].text)
    assert found["score"][0] == pytest.approx(found["score"][1])
    (first, last), attacks = found["curve"], found["attacks"]
    assert last > first + 4 * sum(found["errors"])
    [ours] = [mean for name, mean in attacks.items() if name.startswith("PPO")]
    assert ours == pytest.approx(last, abs=6 * found["errors"][-1])
    assert ours > attacks["random"]
    assert found["verdict"] == "exceeds"
    assert 0 < found["repaired"] < 1

    [shown] = [out.data for out in outputs("bco_gym.stress(") if "data" in out]
    assert "<strong>Verdict exceeds" in shown["text/html"]
    assert len(shown["text/plain"]) < 400
    assert "class Attack" in outputs("counterexample_code")[0].text
    for cell in ("curve.plot(", "result.plot()", "repaired.plot()"):
        assert sum("image/png" in out.get("data", ()) for out in outputs(cell)) == 1, cell
