"""Each example checks itself, on the RTL under Icarus."""

import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
KERNELS = [path for path in sorted(EXAMPLES.glob("*.py")) if path.name != "spmv.py"]


@pytest.mark.parametrize("path", KERNELS, ids=lambda path: path.stem)
def test_example(path, capsys):
    runpy.run_path(str(path), run_name="__main__")
    assert re.search(r"\d+ cycles; equal to NumPy", capsys.readouterr().out)
