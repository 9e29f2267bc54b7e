import pytest
from amaranth.lib.data import ArrayLayout, StructLayout

from veclane.tb.units.kit.layouts import Codec

LAYOUT = StructLayout(
    {"flag": 1, "none": 0, "pairs": ArrayLayout(StructLayout({"a": 2, "b": 3}), 2)}
)
CODEC = Codec(LAYOUT, "port")


def test_the_bits_are_amaranths_and_come_back():
    value = {"flag": 1, "none": 0, "pairs": [{"a": 2, "b": 5}, {"a": 1, "b": 6}]}
    bits = CODEC.pack(value)
    assert int(bits, 2) == LAYOUT.const(value).as_bits()
    CODEC.unpack(bits).check(value)
    assert [pair.b for pair in CODEC.unpack(bits).pairs] == [5, 6]


def test_what_is_left_out_is_unknown():
    assert CODEC.pack({"pairs": [{"b": 5}]}) == "XXXXX101XXX"


@pytest.mark.parametrize("value", [-1, 4])
def test_a_value_must_fit(value):
    with pytest.raises(ValueError, match=r"2 bits of port\.pairs\.0\.a"):
        CODEC.pack({"pairs": [{"a": value}]})
