"""Running commands, one at a time and in order."""

from collections.abc import Callable, Sequence

from veclane.isa.command import Command
from veclane.isa.config import Config
from veclane.isa.ops import Opcode
from veclane.isa.program import FaultRecord, Image, Program

from . import indexed, vector
from .form import accept
from .state import CommandFault, State

#: Each takes the state, the head and the body, and for a memory op then the axes.
GOLDEN: dict[Opcode, Callable[..., None]] = {
    Opcode.COMPARES: vector.compares,
    Opcode.SELECT: vector.select,
    Opcode.SELECT_BITS: vector.select_bits,
    Opcode.COMPRESS: vector.compress,
    Opcode.SET_MASK: vector.set_mask,
    Opcode.ELEMENTWISE: vector.elementwise,
    Opcode.CAST: vector.cast,
    Opcode.IOTA: vector.iota,
    Opcode.LOAD: indexed.read_tile,
    Opcode.GATHER: indexed.read_tile,
    Opcode.INDEX_SELECT: indexed.read_tile,
    Opcode.STORE: indexed.write_tile,
    Opcode.SCATTER: indexed.write_tile,
    Opcode.INDEX_PUT: indexed.write_tile,
}


class Machine:
    """A lane just out of reset, whose memories start as copies of ``image``.

    An access to GM's ``broken`` bytes is a bus error.
    """

    def __init__(self, image: Image, config: Config, broken: range = range(0)) -> None:
        self.state = State(image, config, broken)
        self.offenders: Sequence[int] = ()
        """The addresses that the latest fault may be reported with."""
        self._ub_extent = len(image.ub)
        self._completed = 0

    def step(self, command: Command) -> FaultRecord | None:
        """Run one command as the lane receives it, encoded. One that faults changes nothing."""
        try:
            self._run(accept(command.encode(), self.state.config))
        except CommandFault as fault:
            self.offenders = fault.addresses
            return FaultRecord(fault.cause, self._completed, next(iter(fault.addresses), None))
        self._completed += 1
        return None

    def image(self) -> Image:
        """A copy of GM, and of as much of UB as the first image held."""
        return Image(self.state.ub.bytes[: self._ub_extent].tobytes(), self.state.gm.contents())

    def _run(self, command: Command) -> None:
        GOLDEN[command.head.opcode](self.state, command.head, command.body, *command.axes)


def execute(program: Program, config: Config) -> tuple[Image, FaultRecord | None]:
    """Both memories after the last command, or else just before the first one that faults."""
    machine = Machine(program.image, config, program.bus_error.place)
    for command in program.commands:
        if fault := machine.step(command):
            return machine.image(), fault
    return machine.image(), None
