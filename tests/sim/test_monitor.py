"""The bus monitor in `run`: a mock lane breaks each rule, and both simulators say the same."""

import re

import pytest

from veclane.sim.errors import BusViolation
from veclane.sim.monitor import VALID_TIMEOUT

from .mock_lane import Action, command, play

READ, WRITE = Action.READ, Action.WRITE
NEVER_READY_MEMORY = {"stall": 0.9999}
SMALL, OTHER = range(0x1000, 0x1010), range(0x3000, 0x3010)

CASES = [
    (
        "stable",
        "m_axi_wdata went from 0x",
        [command(WRITE | Action.UNSTABLE_DATA)],
        NEVER_READY_MEMORY,
    ),
    ("stable", "arvalid fell before", [command(READ | Action.DROP_VALID)], NEVER_READY_MEMORY),
    (
        "waits",
        f"wvalid has waited {VALID_TIMEOUT} cycles",
        [command(WRITE | Action.WAIT_FOR_READY)],
        NEVER_READY_MEMORY,
    ),
    ("page", "araddr=0x1ff8 crosses a 4 KiB boundary", [command(READ, 0x1FF8, beats=2)], {}),
    ("page", "awaddr=0x1ff0 crosses a 4 KiB boundary", [command(WRITE, 0x1FF0, beats=3)], {}),
    ("shape", "araddr=0x1ffc is not an aligned INCR burst", [command(READ, 0x1FFC)], {}),
    ("strobes", "wstrb is 0xff at 0x1004, where .* allow 0xf0", [command(WRITE, 0x1004)], {}),
    ("last", "wlast is 1 on beat 1 of 2", [command(WRITE | Action.WRONG_LAST, beats=2)], {}),
    ("last", "wlast is 0 on beat 1 of 1", [command(WRITE | Action.WRONG_LAST)], {}),
    ("response", "s_axil_bvalid answers no whole write", [command(Action.STRAY_RESPONSE)], {}),
    ("allocation", "read of 24 bytes at 0x1000", [command(READ, beats=3, allocation=SMALL)], {}),
    ("allocation", "write at 0x1008", [command(WRITE, beats=2, allocation=SMALL[:-1])], {}),
    (
        "allocation",
        "write at 0x1000",
        [command(WRITE, at[0], allocation=of) for at, of in [(SMALL, SMALL), (OTHER, OTHER)]]
        + [command(WRITE, SMALL[0], allocation=OTHER)],
        {},
    ),
]


@pytest.mark.parametrize(
    ("rule", "details", "commands", "memory"), CASES, ids=[case[0] for case in CASES]
)
def test_a_broken_rule_is_named_with_its_cycle(rule, details, commands, memory):
    messages = []
    for backend in "icarus", "verilator":
        with pytest.raises(BusViolation) as caught:
            play(backend, *commands, latency=2, **memory)
        messages.append(str(caught.value))
    assert re.search(rf"^in cycle \d+, bus rule '{rule}' is broken: .*{details}", messages[0], re.M)
    assert messages[0] == messages[1]


def test_the_monitor_keeps_up_with_any_number_of_commands():
    """The first allocation holds every later one, until the last commands leave it."""
    inside = [command(READ, 8 * n, allocation=range(8 * n, 8 * n + 8)) for n in range(20_000)]
    outside = command(READ, 1 << 30, allocation=range(1 << 30, 1 << 31))
    commands = [command(READ, allocation=range(1 << 20)), *inside, outside]
    assert play("verilator", *commands, latency=1).observed["read_beats"] == len(commands)
    with pytest.raises(BusViolation, match="'allocation'"):
        play("verilator", *commands, command(READ, allocation=OTHER), latency=1)
