"""Single commands from the regression's generator."""

from collections.abc import Iterable

import numpy as np

from veclane.isa.command import Command
from veclane.isa.config import Config
from veclane.isa.footprint import accesses
from veclane.isa.ops import Opcode, Source
from veclane.kernel import lower
from veclane.tb.rules.cases import changed, scalar
from veclane.tb.stimulus import Rng, random_kernel


def random_command(
    rng: Rng, opcodes: Iterable[Opcode], config: Config, *, ub_bytes: int, faults: bool = False
) -> tuple[Command, np.ndarray]:
    """A command, and the start of UB with its operands, none larger than ``ub_bytes // 16``.

    Its scalars are immediates, as they are once the dispatcher has fetched them.
    """
    kernel = random_kernel(
        rng.getrandbits(64),
        ub_bytes=ub_bytes,
        address_bits=config.address_bits,
        commands=1,
        ops=[rng.choice([*opcodes]).op.method],
        faults=faults,
        arithmetic=config.arithmetic,
    )
    program = lower(kernel)
    [command], ub = program.commands, np.frombuffer(program.image.ub, np.uint8)
    for slot, access in accesses(command).items():
        if access.source is Source.ELEMENT:
            value = int.from_bytes(ub[access.place].tobytes(), "little")
            command = changed(command, **scalar(slot.field, Source.IMMEDIATE, value))
    return command, ub


def tensors_of(command: Command) -> dict[str, range]:
    """The bytes of UB of each operand that is a tensor, by the field that holds its address."""
    operands = accesses(command).values()
    return {each.slot.field: each.place for each in operands if each.source is Source.TENSOR}
