import numpy as np
import pytest

from veclane.isa.config import PRESETS, Config


def test_the_presets_keep_their_promises():
    assert {
        name: (config.width, config.bus_bytes, config.ub_bytes >> 10, config.address_bits)
        for name, config in PRESETS.items()
    } == {
        "tiny": (8, 8, 16, 40),
        "default": (32, 32, 256, 40),
        "wide": (256, 128, 256, 40),
        "fpga": (8, 16, 64, 32),
    }
    assert (Config.preset("tiny").lanes, Config.preset("tiny").cache_lines) == (1, 0)
    assert Config.preset("default") == Config(lanes=8)


def test_only_tiny_and_the_lanes_of_release_0_1_lack_arithmetic():
    assert [name for name, config in PRESETS.items() if not config.arithmetic] == ["tiny"]
    assert Config.stored({"lanes": 2}) == Config(lanes=2, arithmetic=False)
    assert Config.stored({"arithmetic": True}).arithmetic is True


def test_numpy_integers_become_plain_ones():
    assert type(Config(lanes=np.int64(4)).lanes) is int


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"lanes": 3}, "lanes must be a power of two"),
        ({"lanes": 2.0}, "lanes must be an integer"),
        ({"lanes": True}, "lanes must be an integer"),
        ({"arithmetic": "no"}, "arithmetic must be True or False"),
        ({"arithmetic": 2}, "arithmetic must be True or False"),
        ({"outstanding": 0}, "outstanding must be from 1"),
        ({"cache_lines": 3}, "cache_lines, unless 0, must be a power of two"),
        ({"lanes": 16, "bus_bytes": 8}, "lanes=16 must be at most bus_bytes=8"),
        ({"ub_bytes": 1024, "width": 256}, "ub_bytes=1024 must be at least"),
    ],
)
def test_what_cannot_be_built_is_refused_with_the_reason(fields, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Config(**fields)


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"'huge'.*tiny, default, wide"):
        Config.preset("huge")
