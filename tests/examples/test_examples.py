"""Each example checks itself, on the RTL under Icarus."""

import gzip
import re
import runpy
import sys
from pathlib import Path

import pytest
import scipy.io
import scipy.sparse

EXAMPLES = Path(__file__).parents[2] / "examples"
KERNELS = [path for path in sorted(EXAMPLES.glob("*.py")) if path.name != "spmv.py"]


@pytest.mark.parametrize("path", KERNELS, ids=lambda path: path.stem)
def test_example(path, capsys):
    runpy.run_path(str(path), run_name="__main__")
    assert re.search(r"\d+ cycles; equal to NumPy", capsys.readouterr().out)


MATRIX = "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 3 4\n2 1 5"


@pytest.mark.parametrize(
    "text",
    [
        MATRIX + " ",
        "\ufeff\n" + MATRIX.replace("\n", "\r"),
        MATRIX.replace("4\n", "4 % one\n% more\n\n"),
    ],
    ids=["last line open", "byte order mark", "comments"],
)
def test_spmv_reads_a_matrix_as_people_save_it(tmp_path, text):
    (tmp_path / "m.mtx").write_bytes(text.encode())
    (tmp_path / "m.mtx.gz").write_bytes(gzip.compress(text.encode()))
    read_matrix = runpy.run_path(str(EXAMPLES / "spmv.py"))["read_matrix"]
    for path in tmp_path.iterdir():
        assert read_matrix(path).toarray().tolist() == [[0, 0, 4], [5, 0, 0]]


@pytest.mark.parametrize("size", ["2 3 9", f"2 {2**32} 2", f"2 3 {10**30}", f"{10**15} 3 2"])
def test_spmv_refuses_a_matrix_that_it_cannot_take(tmp_path, monkeypatch, size):
    (tmp_path / "m.mtx").write_text(MATRIX.replace("2 3 2", size))
    monkeypatch.setattr(sys, "argv", ["spmv.py", str(tmp_path / "m.mtx")])
    with pytest.raises(SystemExit, match="2"):
        runpy.run_path(str(EXAMPLES / "spmv.py"), run_name="__main__")


def test_spmv_of_a_matrix_larger_than_a_tile(tmp_path, monkeypatch, capsys):
    scipy.io.mmwrite(tmp_path / "m.mtx", scipy.sparse.random(40, 90, 0.1, random_state=0))
    monkeypatch.setattr(sys, "argv", ["spmv.py", str(tmp_path / "m.mtx")])
    main = runpy.run_path(str(EXAMPLES / "spmv.py"))["main"]
    main.__globals__["TILE"] = 250
    main()
    printed = capsys.readouterr().out
    assert "40 x 90 with 360 entries: the product matches SciPy" in printed
    assert re.search(r"\d\.\d\d elements a cycle", printed)
