"""The DRAM model, under a mock that makes traffic: against its own rules, and against DRAMsim3."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from veclane.cli.app import app
from veclane.kernel import Kernel
from veclane.sim import Config, Memory, run

from .ini_files import ini_file
from .mock_lane import OVERHEAD, PERMIT, Action, command, play

READ, WRITE, RANDOM = Action.READ, Action.WRITE, Action.RANDOM
#: So that the mock's 8-byte bus is faster than each DRAM.
MHZ = 4800


def nanoseconds_each(dram, actions, bursts=4000, in_flight=256, clock_mhz=MHZ):
    """For each 64 bytes."""
    each_way = bursts // (actions & (READ | WRITE)).bit_count()
    traffic = command(Action.TRAFFIC | actions, 0, beats=each_way, read_delay=in_flight)
    outcome = play("verilator", PERMIT, traffic, dram=dram, clock_mhz=clock_mhz, latency=0)
    return outcome.cycles * 1000 / clock_mhz / bursts


@pytest.mark.parametrize(
    ("name", "bandwidths", "latency"),
    [
        ("ddr3-1600", [12.51, 11.24, 11.55, 10.22], 50),
        ("ddr4-3200", [16.89, 20.54, 21.26, 18.81], 47),
        ("hbm2", [29.47, 7.86, 7.85, 7.82], 47),
    ],
)
def test_bandwidth_and_latency_are_near_dramsim3s(name, bandwidths, latency):
    kinds = READ, READ | RANDOM, WRITE | RANDOM, READ | WRITE | RANDOM
    found = [64 / nanoseconds_each(name, kind) for kind in kinds]
    assert found == pytest.approx(bandwidths, rel=0.1)
    assert nanoseconds_each(name, READ | RANDOM, 500, 1) == pytest.approx(latency, rel=0.05)


ONE_RANK = {"channel_size": 8192}
GROUPS_LOWEST = {"address_mapping": "rochrabacobg"}
#: Each burst needs an activation, and the channels, ranks and banks take turns.
BANKS_IN_TURN = {"address_mapping": "rocobabgrach", "row_buf_policy": "CLOSE_PAGE"}
ONE_RANK_IN_TURN = BANKS_IN_TURN | ONE_RANK
RANKS_LOWEST = {"address_mapping": "chbabgrocora"}
ROWS_LOWEST = {"address_mapping": "chrabgbacoro"}


@pytest.mark.parametrize(
    ("edits", "actions", "clocks"),
    [
        pytest.param(GROUPS_LOWEST, READ, 4, id="the data bus"),
        pytest.param(GROUPS_LOWEST | {"tCCD_S": 6}, READ, 6, id="tCCD_S"),
        pytest.param(GROUPS_LOWEST | {"tCCD_L": 28}, READ, 28 / 4, id="tCCD_L"),
        pytest.param(RANKS_LOWEST | {"tRTRS": 8, "tCCD_L": 20}, READ, 4 + 8, id="tRTRS"),
        pytest.param(ONE_RANK_IN_TURN | {"tRRD_S": 15}, READ, 15, id="tRRD_S"),
        pytest.param(ONE_RANK_IN_TURN | {"tFAW": 80}, READ, 80 / 4, id="tFAW"),
        pytest.param(BANKS_IN_TURN | {"tFAW": 80}, READ, 80 / 4 / 2, id="tFAW in each rank"),
        pytest.param(BANKS_IN_TURN | {"tFAW": 160, "channels": 2}, READ, 10, id="channels"),
        pytest.param(ROWS_LOWEST | {"tRP": 8}, READ, 52 + 8, id="tRAS and tRP"),
        pytest.param(ROWS_LOWEST | {"tRTP": 40}, READ, 22 + 40 + 22, id="tRTP"),
        pytest.param(ROWS_LOWEST, WRITE, 22 + 16 + 4 + 24 + 22, id="tWR"),
        pytest.param(
            {"address_mapping": "chrabgbaroco", "row_buf_policy": "CLOSE_PAGE"},
            READ,
            52 + 22,
            id="closed pages",
        ),
        pytest.param(
            ONE_RANK | {"tREFI": 1000, "tRFC": 450, "address_mapping": "chrabgbaroco"},
            READ,
            8 * 1000 / (1000 - 22 - 450 - 22),
            id="refresh",
        ),
    ],
)
def test_a_burst_takes_what_the_tightest_rule_allows(edits, actions, clocks, tmp_path):
    dram = ini_file(tmp_path, **{"tCK": 1, "tREFI": 10**8} | edits)
    found = nanoseconds_each(dram, actions, 1500, 128, clock_mhz=int(16000 / clocks))
    assert found == pytest.approx(clocks, rel=0.04)


def test_reads_wait_for_the_turnaround_after_writes(tmp_path):
    usual, slow = (
        nanoseconds_each(ini_file(tmp_path, **ONE_RANK, **edits), READ | WRITE | RANDOM, 2000)
        for edits in ({}, {"tWTR_S": 200, "tWTR_L": 200})
    )
    assert slow > 1.1 * usual


@pytest.mark.parametrize("backend", ["icarus", "verilator"])
def test_a_closed_bank_a_row_hit_and_a_conflict_to_the_cycle(backend):
    """The controller takes a clock. Then tRP, tRCD and CL are 14 each, and the burst is 2."""
    reads = [command(READ, address) for address in (0, 64, 1 << 20)]
    outcome = play(backend, *reads, dram="hbm2", clock_mhz=1000, latency=30)
    assert outcome.cycles == 3 * (OVERHEAD + 30 + 1 + 14 + 2) + 14 + 0 + 28
    assert (outcome.observed["dram_accesses"], outcome.observed["dram_row_hits"]) == (3, 1)


def test_both_simulators_give_the_same_cycles(tmp_path):
    dram = ini_file(tmp_path, channels=2, tREFI=1000, tRFC=100)
    kinds = READ | WRITE | RANDOM, READ | WRITE
    traffic = [command(Action.TRAFFIC | kind, 0, beats=100, read_delay=64) for kind in kinds]
    icarus, verilator = (
        play(backend, PERMIT, *traffic, dram=dram, clock_mhz=3333.3, stall=0.1)
        for backend in ("icarus", "verilator")
    )
    assert icarus.observed == verilator.observed
    assert icarus.observed["dram_reads"] == icarus.observed["dram_writes"] == 200


def test_a_run_tells_the_bytes_fetched_and_used(tmp_path):
    k = Kernel()
    table = k.gm(np.arange(1024, dtype=np.float32))
    tile = k.gather_out_to_ub(table, k.ub(np.arange(0, 1024, 32, dtype=np.int32)), 1024, 0)
    result = run(k, config=Config.preset("tiny"), memory=Memory(dram="ddr4-3200"))
    assert result[tile].tolist() == list(range(0, 1024, 32))
    assert result.dram == {
        "accesses": 32,
        "row_hits": 31,
        "row_hit_rate": 31 / 32,
        "bytes_fetched": 32 * 64,
        "bytes_delivered": 32 * 8,
        "bytes_used": 32 * 4,
        "bytes_written": 0,
    }
    assert "DRAM row hits: 31 of 32 accesses" in result._repr_html_()

    k.save(tmp_path / "k.vlk")
    options = ["--preset=tiny", f"--dram={ini_file(tmp_path)}", "--clock-mhz=800", "--json"]
    printed = json.loads(CliRunner().invoke(app, ["run", str(tmp_path / "k.vlk"), *options]).stdout)
    assert (printed["cycles"], printed["dram"]) == (result.cycles, result.dram)
