"""Single commands from the regression's generator."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from veclane.isa.command import Command
from veclane.isa.config import Config
from veclane.isa.footprint import accesses
from veclane.isa.ops import Opcode, Slot, Source
from veclane.kernel import lower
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
    )
    program = lower(kernel)
    [command], ub = program.commands, np.frombuffer(program.image.ub, np.uint8)
    for slot, access in accesses(command).items():
        if access.source is Source.ELEMENT:
            value = int.from_bytes(ub[access.place].tobytes(), "little")
            fields = {f"{slot.field}_kind": Source.IMMEDIATE, slot.field: value}
            command = replace(command, head=replace(command.head, **fields))
    return command, ub


def tensors_of(command: Command) -> dict[Slot, range]:
    """The bytes of UB of each operand that is a tensor."""
    operands = accesses(command).items()
    return {slot: access.place for slot, access in operands if access.source is Source.TENSOR}


def moved(command: Command, addresses: Mapping[Slot, int]) -> Command:
    """The command, with these operands at other addresses."""
    for slot, address in addresses.items():
        part = "body" if slot is Slot.COUNT else "head"
        command = replace(
            command, **{part: replace(getattr(command, part), **{slot.field: address})}
        )
    return command
