"""`run` raises unless a bench's tests ran and passed."""

from dataclasses import replace

import pytest
from amaranth import Fragment

from veclane.hdl.lane import Lane
from veclane.isa.config import Config
from veclane.tb.units.runner import NAMES, SMALL, load, run


@pytest.mark.parametrize("name", [name for name in NAMES if name != "vector"])
def test_bench(name):
    run(load(name))


@pytest.mark.parametrize(
    ("config", "tests"),
    [
        (Config(width=8, ub_bytes=8192, commands_in_flight=2, arithmetic=False), ""),
        (Config(width=16, ub_bytes=8192, arithmetic_width=8), "random|a_word|short"),
        pytest.param(
            Config(ub_bytes=8192, arithmetic_width=8), "random|a_word|pair", marks=pytest.mark.slow
        ),
        pytest.param(Config(width=8, ub_bytes=8192), "", marks=pytest.mark.slow),
        pytest.param(
            Config(width=64, ub_bytes=16384), "random|a_word|pair", marks=pytest.mark.slow
        ),
    ],
    ids=["one_job", "halves", "quarters", "width8", "width64"],
)
def test_vector_bench(config, tests):
    run(load("vector"), config, tests=tests)


def test_dispatcher_bench_with_a_command_register():
    run(load("dispatcher"), replace(SMALL, commands_in_flight=4))


def test_each_submodule_of_the_lane_has_a_bench():
    submodules = Fragment.get(Lane(SMALL), None).subfragments
    assert {name.split("_")[-1] for _, name, _ in submodules} == set(NAMES)
