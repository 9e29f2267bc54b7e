import pytest

from veclane.waves.ranges import ENDLESS, parse_range


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("150", (150, 150)),
        ("100:200", (100, 200)),
        (" 100 : 200 ", (100, 200)),
        ("0X1F:", (31, ENDLESS)),
        (":010", (0, 10)),
    ],
)
def test_a_range_includes_both_of_its_ends(text, expected):
    assert parse_range(text, what="--cycles") == expected


@pytest.mark.parametrize("text", ["", ":", "1 2", "1.5", "1-2", "100,200", "1:2:3", "-1:5", "0x"])
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="--cycles takes FIRST:LAST"):
        parse_range(text, what="--cycles")
