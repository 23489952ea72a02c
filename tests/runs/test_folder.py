import os
from pathlib import Path

import pytest

from bco_gym import InputError
from bco_gym.runs.folder import open_folder


def test_a_folder_of_other_things_is_left_alone():
    Path("thesis").mkdir()
    Path("thesis/draft.tex").write_text("mine")
    with pytest.raises(InputError, match="holds other things"):
        open_folder("thesis", "run", {}, {})
    assert os.listdir("thesis") == ["draft.tex"]
