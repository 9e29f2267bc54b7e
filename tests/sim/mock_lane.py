"""Commands for mock_lane.v, a mock lane that misuses its buses on request."""

from dataclasses import asdict
from enum import IntFlag, auto
from functools import cache as memoize
from pathlib import Path

from veclane.isa.command import Axis, Command, Head, MemoryBody
from veclane.isa.ops import Opcode
from veclane.isa.program import Image, Origin, Program
from veclane.isa.registers import IDENTITY, REGISTERS, config_register, features
from veclane.isa.sparse import SparseMemory
from veclane.sim import Config, Memory
from veclane.sim.backends.job import executing
from veclane.sim.design import Design
from veclane.sim.simulator import simulate
from veclane.toolchain import cache

#: The buses and the RAMs that mock_lane.v has.
CONFIG = Config(width=8, bus_bytes=8, lanes=1, ub_bytes=16384, ub_banks=4, cache_lines=0)
#: Cycles that the mock takes for a command besides the time of its transfers.
OVERHEAD = 13


class Action(IntFlag):
    READ = auto()
    WRITE = auto()
    LOW_STROBES = auto()
    WRONG_LAST = auto()
    NEVER_READY = auto()
    IGNORE_REGISTERS = auto()
    HANG = auto()
    FOREVER = auto()
    X_DATA = auto()
    X_READY = auto()
    X_UB = auto()
    UNSTABLE_DATA = auto()
    DROP_VALID = auto()
    WAIT_FOR_READY = auto()
    STRAY_RESPONSE = auto()
    DISPLAY = auto()
    ERROR = auto()
    FATAL = auto()
    ASSERT = auto()
    FINISH = auto()
    TRAFFIC = auto()
    RANDOM = auto()


def text(**registers):
    values = {config_register(name): int(value) for name, value in asdict(CONFIG).items()}
    values |= {"ID": IDENTITY, "STATUS": "busy", "COUNT_CYCLES": "cycles"}
    values |= {"FEATURES": int(features(CONFIG)), **registers}
    cases = (f"{REGISTERS[name].offset}: s_axil_rdata <= {v};" for name, v in values.items())
    actions = (f"localparam {action.name} = {n};" for n, action in enumerate(Action))
    mock = Path(__file__).with_suffix(".v").read_text()
    return mock.replace("/*REGISTERS*/", " ".join(cases)).replace("/*ACTIONS*/", " ".join(actions))


@memoize
def verilog():
    mock = text()
    return (
        cache.cached("mock", cache.digest(mock), lambda to: (to / "m.v").write_text(mock)) / "m.v"
    )


def command(actions, address=0x1000, *, beats=1, read_delay=0, allocation=range(1 << 40)):
    """A LOAD if it reads, and otherwise a STORE."""
    opcode = Opcode.LOAD if Action.READ in actions else Opcode.STORE
    body = MemoryBody(
        pointer=address, allocation_start=allocation.start, allocation_end=allocation.stop
    )
    head = Head(opcode=opcode, rank=1, src0=int(actions), src1=read_delay)
    return Command(head, body, (Axis(size=beats),))


#: Does nothing, but lets later commands write although they are LOADs.
PERMIT = command(Action(0))


def program(*commands, gm=None):
    origins = (Origin("action", __file__, 0),) * len(commands)
    return Program(commands, origins, Image(bytes(8), gm or SparseMemory()))


def play(backend, *commands, gm=None, config=CONFIG, waves=None, design=None, **memory):
    options = {"backend": backend, "config": config, "memory": Memory(**memory), "waves": waves}
    [outcome], _ = simulate(
        executing([program(*commands, gm=gm)]), design or Design(verilog()), **options
    )
    return outcome
