import gzip

import pytest

from veclane.io.text import read_text

TEXTS = [
    "5",
    "12",
    "é\n1\n",
    "µ\n",
    "€,id\n1,2\n",
    "“x”,1\n",
    "größe;straße\n1;2\n",
    "# café\nlanes = 4\n",
    "# coding: latin-1 é\n",
    "// © 2024 \N{EN DASH} x\nmodule a; endmodule\n",
]
BEYOND_WINDOWS = ["\N{MINUS SIGN}1\n2\n", "名前,id\nあ,1\n", "Ġthe,5\n▁of,7\n😀,9\n"]


@pytest.fixture
def read(tmp_path):
    def read(content, limit=1 << 20):
        (tmp_path / "file").write_bytes(content)
        return read_text(tmp_path / "file", limit)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_short_texts_are_decoded(read, encoding):
    for text in TEXTS + BEYOND_WINDOWS * (encoding != "cp1252"):
        assert read(text.encode(encoding)) == text
        assert read(gzip.compress(text.replace("\n", "\r\n").encode(encoding))) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(3))
def test_a_character_may_cross_the_end_of_the_first_block(read, encoding, shift):
    text = "x" * shift + "名前あ名前あ,1\n" * 9000
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_no_mark(read, encoding):
    for text in "5\n17\n", "lanes = 4\n", "größe;€\n1;2\n":
        assert read(text.replace("\n", "\r\n").encode(encoding)) == text


def test_an_empty_file_is_empty_text(read):
    assert read(b"") == ""


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\x01", "binary file"),
        (b"1\n" * 99, "limit of 100 characters"),
        (gzip.compress(b"1\n" * 9)[:-9], "damaged or cut short"),
    ],
    ids=["image", "long", "cut"],
)
def test_what_is_not_text_is_refused(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, 100)
