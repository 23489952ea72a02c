import os
from pathlib import Path

import pytest

import bco_gym
from bco_gym import InputError


def test_a_folder_of_other_things_is_left_alone():
    Path("thesis").mkdir()
    Path("thesis/draft.tex").write_text("mine")
    with pytest.raises(InputError, match="holds other things"):
        bco_gym.run(horizon=8, out="thesis")
    assert os.listdir("thesis") == ["draft.tex"]
