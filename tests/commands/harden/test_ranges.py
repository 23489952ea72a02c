from functools import partial

import pytest

from bco_gym import InputError
from bco_gym.agents.hardened import Hardened
from bco_gym.commands.harden.ranges import ranges
from bco_gym.loading.players import load_learner
from bco_gym.loading.variants import Variants


class Mine:
    def __init__(self, problem, rng, gain=1.5, delay=10, size: int | None = None, mode="a", k=None):
        pass


def parsed(*given):
    return ranges(list(given), Variants.of(Mine))


@pytest.mark.parametrize(
    ("text", "middle"),
    [
        ("gain=0.1:10", 1.0),
        ("gain=1:9", 3.0),
        ("gain=1:9:linear", 5.0),
        ("gain=-1:0", -0.5),
        ("gain=0.9990:0.9999:linear", 0.99945),
        ("delay=1:1000", 32),
        ("delay=1.0:1000", 31.6),
        ("size=0:1e1", 5),
        ("k=1:1000", 31.6),
        ("k=1:1000:int", 32),
    ],
)
def test_a_range_has_the_scale_and_the_kind_of_number_that_fit(text, middle):
    [span] = parsed(text)
    assert (span.value(0.5), type(span.value(0.5))) == (middle, type(middle))
    assert (span.value(-1), span.value(2)) == (span.low, span.high)
    assert [span.edge(v) for v in (span.low, middle, span.high)] == ["lower", None, "upper"]
    assert parsed(str(span)) == [span]


def test_a_table_of_ends_is_the_same_as_strings():
    table = {"gain": [0.1, 10], "delay": "1:9"}
    assert ranges(table, Variants.of(Mine)) == parsed("gain=0.1:10", "delay=1:9")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "options are: gain, delay"),
        (["gain"], "NAME=LOW:HIGH"),
        (["gain=1"], "NAME=LOW:HIGH"),
        (["gain=2:2"], "must be below"),
        (["gain=1:inf"], "finite"),
        (["gain=1:2:cubic"], "Choose from: linear, int"),
        (["gian=1:2"], "Did you mean 'gain'"),
        (["rng=1:2"], "Unknown option"),
        (["mode=1:2"], "Only numbers"),
        (["size=0.5:2"], "whole"),
        (["gain=1:2", "gain=3:4"], "twice"),
    ],
)
def test_a_bad_range_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        parsed(*given)


@pytest.mark.parametrize(
    "given", ["hardened,delay=3,gain=1", partial(Hardened, delay=3), Hardened(delay=3)]
)
def test_a_variant_keeps_the_options_that_do_not_vary(given):
    variant = Variants.of(given).with_options({"gain": 2.5})
    assert load_learner(variant).player == Hardened(gain=2.5, delay=3)


def test_text_options_are_written_so_that_they_read_back():
    variants = Variants("mine.py:Mine", Mine, {"mode": "fast", "k": "12"})
    assert variants.with_options({"gain": 2.0}) == "mine.py:Mine,mode=fast,k='12',gain=2.0"
