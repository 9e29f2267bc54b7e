"""Each example checks itself, on the RTL under Icarus."""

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


def test_spmv_of_a_matrix_larger_than_a_tile(tmp_path, monkeypatch, capsys):
    scipy.io.mmwrite(tmp_path / "m.mtx", scipy.sparse.random(40, 90, 0.1, random_state=0))
    monkeypatch.setattr(sys, "argv", ["spmv.py", str(tmp_path / "m.mtx")])
    main = runpy.run_path(str(EXAMPLES / "spmv.py"))["main"]
    main.__globals__["TILE"] = 250
    main()
    printed = capsys.readouterr().out
    assert "40 x 90 with 360 entries: the product matches SciPy" in printed
    assert re.search(r"\d\.\d\d elements a cycle", printed)
