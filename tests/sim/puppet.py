"""Commands for puppet.v, a mock lane that misuses its buses on request."""

from dataclasses import asdict
from enum import IntFlag, auto
from functools import cache as memoize
from pathlib import Path

from veclane.isa.command import Axis, Command, Head, MemoryBody
from veclane.isa.ops import Opcode
from veclane.isa.program import Image, Origin, Program
from veclane.isa.registers import IDENTITY, REGISTERS, config_register
from veclane.isa.sparse import SparseMemory
from veclane.sim import Config, Memory
from veclane.sim.runner import run_program
from veclane.toolchain import cache

#: The buses and the RAMs that puppet.v has.
CONFIG = Config(width=8, bus_bytes=8, lanes=1, ub_bytes=16384, ub_banks=4, cache_lines=0)
#: Cycles that the puppet takes for a command besides the time of its transfers.
OVERHEAD = 13


class Trick(IntFlag):
    READ = auto()
    WRITE = auto()
    LOW_STROBES = auto()
    WRONG_LAST = auto()
    DEAF = auto()
    MUTE = auto()
    HANG = auto()
    FOREVER = auto()
    X_DATA = auto()
    X_READY = auto()
    X_UB = auto()
    RESTLESS = auto()
    IMPATIENT = auto()
    TIMID = auto()
    CHATTY = auto()


@memoize
def verilog():
    values = {config_register(name): value for name, value in asdict(CONFIG).items()}
    values |= {"ID": IDENTITY, "STATUS": "busy", "COUNT_CYCLES": "cycles"}
    cases = (f"{REGISTERS[name].offset}: s_axil_rdata <= {v};" for name, v in values.items())
    tricks = (f"localparam {trick.name} = {n};" for n, trick in enumerate(Trick))
    text = Path(__file__).with_suffix(".v").read_text()
    text = text.replace("/*REGISTERS*/", "\n".join(cases)).replace("/*TRICKS*/", "\n".join(tricks))
    folder = cache.cached("puppet", cache.digest(text), lambda new: (new / "p.v").write_text(text))
    return folder / "p.v"


def command(tricks, address=0x1000, *, beats=1, read_delay=0, allocation=range(1 << 40)):
    """A LOAD if it reads, and otherwise a STORE."""
    opcode = Opcode.LOAD if Trick.READ in tricks else Opcode.STORE
    body = MemoryBody(
        pointer=address, allocation_start=allocation.start, allocation_end=allocation.stop
    )
    head = Head(opcode=opcode, rank=1, src0=tricks, src1=read_delay)
    return Command(head, body, (Axis(size=beats),))


#: Does nothing, but lets later commands write although they are LOADs.
PERMIT = command(Trick(0))


def play(backend, *commands, gm=None, config=CONFIG, waves=None, **memory):
    origins = (Origin("trick", __file__, 0),) * len(commands)
    program = Program(commands, origins, Image(bytes(8), gm or SparseMemory()))
    return run_program(
        program,
        backend=backend,
        config=config,
        memory=Memory(**memory),
        waves=waves,
        verilog=verilog(),
    )
