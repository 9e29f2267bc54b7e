"""Whole random kernels."""

from collections.abc import Collection

from veclane.isa.config import Config
from veclane.kernel import Kernel

from . import memory, vector
from .dice import Dice
from .operands import MOST_FAULTS, Operands
from .sparse import with_pages_read

_INDEXED = (
    memory.gather_out_to_ub,
    memory.index_select,
    memory.scatter_ub_to_out,
    memory.index_put,
)
_WEIGHTS = {
    vector.compares: 4,
    vector.select: 2,
    vector.select_bits: 2,
    vector.compress: 2,
    vector.set_vector_mask: 1,
    memory.load: 2,
    memory.store: 2,
    memory.gather_out_to_ub: 4,
    memory.index_select: 2,
    memory.scatter_ub_to_out: 4,
    memory.index_put: 2,
}
_LEAST_UB_BYTES = 1024

#: The `Kernel` methods that can be drawn.
OPS = tuple(draw.__name__ for draw in _WEIGHTS)


def random_kernel(
    seed: int,
    *,
    ub_bytes: int,
    address_bits: int = 24,
    commands: int = 12,
    ops: Collection[str] = OPS,
    faults: bool = False,
) -> Kernel:
    """A kernel of ``commands`` random commands, many of which depend on each other.

    The same arguments give the same kernel. Only the methods named in ``ops`` are used, and if
    ``load`` is one, some indexed ops get an extra ``load`` for their index. The kernel runs
    without a fault, unless ``faults`` is set: then at least one indexed op has an in-bounds
    element outside its allocation. Tables are spread over all of ``address_bits``.
    """
    if unknown := sorted(set(ops) - set(OPS)):
        raise ValueError(f"unknown op {unknown[0]!r}: choose from {', '.join(OPS)}")
    if ub_bytes < _LEAST_UB_BYTES:
        raise ValueError(f"ub_bytes={ub_bytes} must be at least {_LEAST_UB_BYTES}")
    draws = [draw for draw in _WEIGHTS if draw.__name__ in ops]
    can_fault = [draw for draw in _INDEXED if draw in draws]
    if not draws or commands < 1:
        raise ValueError("a random kernel needs at least one op to draw, and at least one command")
    if faults and not can_fault:
        raise ValueError("faults=True needs an indexed op among ops")

    dice = Dice(seed)
    operands = Operands(dice, ub_bytes, address_bits, may_load=memory.load in draws)
    faulty = dice.choices(range(commands), k=dice.randint(1, MOST_FAULTS)) if faults else []

    draw = None
    for number in range(commands):
        operands.next_command()
        if number in faulty:
            dice.choice(can_fault)(operands, fault=True)
            continue
        # Runs of one op fill a unit's pipeline with commands.
        if draw is None or dice.chance(0.75):
            [draw] = dice.choices(draws, [_WEIGHTS[draw] for draw in draws])
        draw(operands)
    config = Config(ub_bytes=1 << (ub_bytes - 1).bit_length(), address_bits=address_bits)
    return with_pages_read(operands.kernel, dice, config)
