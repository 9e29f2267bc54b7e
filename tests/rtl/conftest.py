"""Lanes to test on. Icarus is the reference; Verilator, which matches it, takes the long runs."""

import pytest

from veclane.isa.config import PRESETS

from .lanes import Lane


@pytest.fixture(scope="session")
def make_lane(request):
    chosen = request.config.getoption("--backend")
    return lambda config, backend: Lane(PRESETS.get(config, config), chosen or backend)


@pytest.fixture(
    params=[pytest.param(p, marks=[pytest.mark.slow] * (p in ("wide", "fpga"))) for p in PRESETS]
)
def icarus_lane(request, make_lane):
    return make_lane(request.param, "icarus")


@pytest.fixture(params=["tiny", "default", pytest.param("wide", marks=pytest.mark.slow)])
def lane(request, make_lane):
    return make_lane(request.param, "verilator")


@pytest.fixture
def default(make_lane):
    return make_lane("default", "verilator")
