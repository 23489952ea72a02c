import errno
import os
from pathlib import Path

import pytest
from support import HERE, write

import bco_gym
from bco_gym import InputError
from bco_gym.runs.folder import open_folder

SMALL = {"horizon": 8, "episodes": 2, **HERE}


def test_a_folder_of_other_things_is_left_alone():
    Path("thesis").mkdir()
    Path("thesis/draft.tex").write_text("mine")
    with pytest.raises(InputError, match="holds other things"):
        bco_gym.run(horizon=8, out="thesis")
    assert os.listdir("thesis") == ["draft.tex"]


@pytest.mark.parametrize("failure", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
@pytest.mark.filterwarnings("ignore:.*flock")
def test_a_disk_without_locks_still_has_one_writer_at_a_time(failure, monkeypatch):
    def flock(*_):
        raise OSError(failure, os.strerror(failure))

    monkeypatch.setattr("fcntl.flock", flock)
    with open_folder("out", "run", {}, {}), pytest.raises(InputError, match="Another command"):
        bco_gym.run(**SMALL, out="out")
    if not (writer := os.fork()):
        with open_folder("out", "run", {}, {}):
            os._exit(0)  # As in a kill, the mark stays.
    os.waitpid(writer, 0)
    assert list(Path("out").glob(".*"))
    assert bco_gym.run(**SMALL, out="out").episodes == 2
    assert not list(Path("out").glob(".*"))


def test_a_tilde_is_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").resolve()))
    write("home/config.toml", 'out = "~/x"')
    bco_gym.run(**SMALL, config="~/config.toml")
    assert bco_gym.load("~/x").episodes == 2
    bco_gym.replay("~/x", gif="~/episode.gif")
    assert (os.listdir(), Path("home/episode.gif").is_file()) == (["home"], True)


def test_a_symlink_in_a_folder_does_not_lead_render_to_write_elsewhere():
    report = Path(bco_gym.tail(horizon=8, down_to=0.1, ceiling=False, **HERE).report)
    report.unlink()
    report.symlink_to(Path(write("thesis.tex", "mine")).resolve())
    bco_gym.render(report.parent)
    assert Path("thesis.tex").read_text() == "mine"
