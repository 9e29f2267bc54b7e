import json
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path

import pytest

from veclane.hdl.generate import convert
from veclane.hdl.symbols import TOP
from veclane.hdl.vector.unit import VectorUnit
from veclane.isa.config import Config
from veclane.sim import icarus


@pytest.mark.parametrize(
    ("config", "commands"),
    [
        (Config(width=8, bus_bytes=8, ub_bytes=1024), 150),
        (Config(width=32, ub_bytes=8192), 100),
        (Config(width=128, ub_bytes=16384), 45),
    ],
    ids=["width8", "width32", "width128"],
)
def test_the_unit_matches_the_model(config, commands, tmp_path, monkeypatch):
    design = tmp_path / "unit.v"
    ram = (files("veclane.hdl.lib") / "veclane_ram.v").read_text()
    design.write_text(ram + convert(VectorUnit(config), TOP))
    monkeypatch.syspath_prepend(Path(__file__).parent)
    settings = {"VECTOR_CONFIG": json.dumps(asdict(config)), "VECTOR_COMMANDS": str(commands)}
    icarus.run_tests("vector_bench", design, settings=settings)
