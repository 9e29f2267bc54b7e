"""The watcher counts what the lane really does."""

import subprocess
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from veclane.hdl.frontend.dispatcher import PROBE_ORDER
from veclane.hdl.jobs import Indexing
from veclane.isa.config import PRESETS, Config
from veclane.isa.faults import Fault
from veclane.kernel import Kernel, lower
from veclane.sim import Memory
from veclane.sim.backends.job import executing
from veclane.sim.design import Design, hierarchy, verilog_file
from veclane.sim.errors import SimulationError
from veclane.sim.simulator import simulate
from veclane.tb.coverage import Coverage, Scores, run_directed, watcher
from veclane.tb.coverage.points import all_bins, bins, control, faults, indexed
from veclane.tb.regress.hardware import config_of
from veclane.tb.rules.cases import Opcode, example
from veclane.toolchain import tools

SMALL = Config(
    width=8, bus_bytes=8, lanes=2, ub_bytes=8192, cache_lines=8, ub_banks=2, outstanding=8
)


def design(config):
    return Design(verilog_file(config), watchers=(watcher(config),))


@pytest.fixture(scope="module")
def hits():
    """Each point's bins that were hit, by a kernel and then a malformed command, on Icarus."""
    k = Kernel(strict=False, dialect="device")
    k.compares(k.ub(np.float64([-0.0, np.nan, -1, 5e-324])), 0.0, "LE")
    k.compares(-1, k.ub(np.int8([-128])), "GT")
    page = k.gm(np.zeros(1030, np.int32))
    index = k.load(page[1019:1027])
    k.gather_out_to_ub(page, index, 5, 0)
    k.scatter_ub_to_out(k.gm(np.zeros(9, np.int16)), 7, k.ub(np.int64([-1, 9, 1 << 40])), 9, 0)
    k.compress(k.ub(np.arange(8, dtype=np.int16)), k.ub(np.uint8([5])))
    program = lower(k)
    malformed = replace(program, commands=(example(Opcode.GATHER, dim=1),))

    lane = design(SMALL)
    options = {"backend": "icarus", "config": SMALL, "memory": Memory(latency=20)}
    (sound, faulted), logs = simulate(executing([program, malformed]), lane, **options)
    assert (sound.fault, faulted.fault.cause) == (None, Fault.MALFORMED)
    points = Scores(Coverage.of(logs, SMALL, lane.verilog)).points
    return {
        name: {labels: n for labels, n in point.hits.items() if n} for name, point in points.items()
    }


EXPECTED = {
    "op.type": [
        *("COMPARES / FLOAT64", "COMPARES / INT8", "LOAD / INT32"),
        *("GATHER / INT32", "SCATTER / INT16", "COMPRESS / INT16"),
    ],
    "op.empty": [],
    "compares.mode": ["FLOAT64 / LE / scalar src1", "INT8 / GT / scalar src0"],
    "comparator.operands": [
        *(f"FLOAT64 / {a} / +0" for a in ("-0", "quiet NaN", "normal", "subnormal")),
        "INT8 / all ones / top bit alone",
    ],
    "comparator.order": [
        *(f"FLOAT64 / {how} / LE" for how in ("opposite zeros", "unordered", "less", "greater")),
        "INT8 / greater / GT",
    ],
    "compress.kept": ["16-bit / some / elsewhere"],
    "indexed.shape": [f"{op} / rank 1 / dim 0 / DEVICE" for op in ("GATHER", "SCATTER")],
    "index.value": [
        *["reader / EACH_ELEMENT / DEVICE / 0"] * 4,
        *(
            f"writer / EACH_ELEMENT / DEVICE / {v}"
            for v in ("-1", "boundary", "out only above bit 31")
        ),
    ],
    "hazard.conflict": ["READER / READER / aux"],
    "burst.row": [
        f"reader / {how}"
        for how in ("is split at 4 KiB", "starts inside a word", "ends inside a word")
    ],
    "cache.lookup": [
        *["reader / hit / 32-bit"] * 3,
        "reader / miss / 32-bit",
        "writer / miss / 16-bit",
    ],
    "check.malformed": ["dim"],
    "fault.recorded": ["front end / MALFORMED"],
    "fault.response": [],
}


@pytest.mark.parametrize("point", EXPECTED)
def test_a_point_counts_exactly_what_happened(hits, point):
    assert hits[point] == Counter(EXPECTED[point])


def test_verilator_takes_the_watcher_of_a_lane_with_no_cache_and_one_generator(tmp_path):
    lane, tool = design(PRESETS["tiny"]), tools.find("verilator")
    sources = lane.sources() | {"bind.sv": f"bind veclane {lane.watchers[0].module} w ();".encode()}
    for name, text in sources.items():
        (tmp_path / name).write_bytes(text)
    options = ["--lint-only", "-Wno-lint", "-Wwarn-SELRANGE", *lane.macros(waves=False)]
    subprocess.run(
        [tool.path, *options, *sources], cwd=tmp_path, env=tool.environment(), check=True
    )


def test_the_list_of_all_bins_has_those_of_any_configuration():
    for config in SMALL, *map(config_of, range(1, 8 * 512, 514)):
        own = bins(config)
        assert len(set(own)) == len(own) and set(own) <= set(all_bins())
    assert not [
        name for name, _ in bins(PRESETS["tiny"]) if name in ("cache.lanes", "cache.invalidation")
    ]


def test_names_that_are_repeated_from_the_hardware_are_its_own():
    assert {kind.name: kind for kind in Indexing if kind} == indexed.INDEXINGS
    assert control.PROBE_ORDER == PROBE_ORDER
    signals = hierarchy(SMALL).modules["decoder"].signals
    checks = {name.removeprefix("breaks_") for name in signals if name.startswith("breaks_")}
    assert checks == set(faults.CHECKS)


@pytest.mark.parametrize(
    ("name", "message"),
    [("reader.lookup.nothing", "no signal"), ("dispatcher.hazard", "several signals")],
)
def test_a_signal_that_is_missing_or_ambiguous_is_refused(name, message):
    with pytest.raises(ValueError, match=f"{message} {name}"):
        hierarchy(SMALL).find(name)


def test_a_directed_program_that_goes_wrong_is_an_error(tmp_path):
    text, wrong = verilog_file(SMALL).read_text(), tmp_path / "veclane.v"
    wrong.write_text(text.replace("assign m_axi_wdata = ", "assign m_axi_wdata = ~"))
    with pytest.raises(SimulationError, match="directed program for the check on length, GM byte"):
        run_directed(Design(wrong), backend="icarus", config=SMALL)
