import json
import os
from pathlib import Path

import pytest

from bco_gym import InputError
from bco_gym.plumbing import files


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(monkeypatch):
    files.write(Path("file"), b"old")

    def interrupt(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        files.write(Path("file"), b"new")
    assert (os.listdir(), Path("file").read_bytes()) == (["file"], b"old")


def test_a_newer_format_is_refused():
    Path("a.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        files.read_json(Path("a.json"))
