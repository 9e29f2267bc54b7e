"""Whole random kernels."""

from collections.abc import Callable, Collection

from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.fit import MAX_ADDRESS_BITS
from veclane.isa.ops import Opcode
from veclane.kernel import Kernel, lift, lower

from . import memory, vector
from .arithmetic import cast, elementwise, iota
from .operands import MAX_FAULTS, Operands
from .passes import fill_sparse_tables, with_index_checks, with_kept_lines
from .rng import Rng

#: For each op, the function that records a random command of it, and how often it is drawn.
#: It takes the `Operands`, and for an indexed op also the faults to inject.
STIMULUS: dict[Opcode, tuple[Callable[..., None], int]] = {
    Opcode.COMPARES: (vector.compares, 4),
    Opcode.SELECT: (vector.select, 2),
    Opcode.SELECT_BITS: (vector.select_bits, 2),
    Opcode.COMPRESS: (vector.compress, 2),
    Opcode.SET_MASK: (vector.set_vector_mask, 1),
    Opcode.ELEMENTWISE: (elementwise, 3),
    Opcode.CAST: (cast, 2),
    Opcode.IOTA: (iota, 1),
    Opcode.LOAD: (memory.load, 2),
    Opcode.GATHER: (memory.gather_out_to_ub, 4),
    Opcode.INDEX_SELECT: (memory.index_select, 2),
    Opcode.STORE: (memory.store, 2),
    Opcode.SCATTER: (memory.scatter_ub_to_out, 4),
    Opcode.INDEX_PUT: (memory.index_put, 2),
}
#: The `Kernel` methods that can be drawn.
OPS = tuple(opcode.op.method for opcode in STIMULUS)

_MIN_UB_BYTES = 1024
_INJECTED_FAULTS = ((Fault.GM_RANGE,), (Fault.INDEX_RANGE,), (Fault.GM_RANGE, Fault.INDEX_RANGE))


def random_kernel(
    seed: int,
    *,
    ub_bytes: int,
    address_bits: int = 24,
    commands: int = 12,
    ops: Collection[str] = OPS,
    faults: bool = False,
    arithmetic: bool = False,
) -> Kernel:
    """A kernel of ``commands`` random commands, many of which depend on each other.

    The same arguments give the same kernel. Only the methods named in ``ops`` are used, and if
    ``load`` is one, some indexed ops get an extra ``load`` for their index. Tables are spread
    over all of ``address_bits``, and many indexed ops have ``check_index``. Without
    ``arithmetic``, it leaves out what needs `Config.arithmetic`.

    The kernel runs without a fault, unless ``faults`` is set. Then one or two indexed ops have an
    element outside the allocation (GM_RANGE), an index out of bounds (INDEX_RANGE), or both.
    """
    if unknown := sorted(set(ops) - set(OPS)):
        raise ValueError(f"unknown op {unknown[0]!r}: choose from {', '.join(OPS)}")
    if ub_bytes < _MIN_UB_BYTES:
        raise ValueError(f"ub_bytes={ub_bytes} must be at least {_MIN_UB_BYTES}")
    opcodes = [op for op in STIMULUS if op.op.method in ops and arithmetic >= op.op.arithmetic]
    indexed = [opcode for opcode in opcodes if opcode.is_indexed]
    if ops and not opcodes:
        raise ValueError(f"{min(ops)} needs arithmetic=True")
    if not opcodes or commands < 1:
        raise ValueError("a random kernel needs at least one op to draw, and at least one command")
    if faults and not indexed:
        raise ValueError("faults=True needs an indexed op among ops")

    rng = Rng(seed)
    operands = Operands(
        rng, ub_bytes, address_bits, may_load=Opcode.LOAD in opcodes, may_reduce=arithmetic
    )
    faulty = rng.choices(range(commands), k=rng.randint(1, MAX_FAULTS)) if faults else []
    draws, weights = zip(*(STIMULUS[opcode] for opcode in opcodes), strict=True)

    draw, bad_indices = None, []
    for number in range(commands):
        operands.next_command()
        if number in faulty:
            inject, _ = STIMULUS[rng.choice(indexed)]
            inject(operands, injected := rng.choice(_INJECTED_FAULTS))
            if Fault.INDEX_RANGE in injected:
                bad_indices.append(len(lower(operands.kernel).commands) - 1)
            continue
        # Runs of one op fill a unit's pipeline with commands.
        if draw is None or rng.chance(0.75):
            [draw] = rng.choices(draws, weights)
        draw(operands)

    program = with_kept_lines(lower(operands.kernel), rng)
    # Its tables may outgrow `address_bits`, and it must still be sound on a lane that it fits.
    config = Config(ub_bytes=1 << (ub_bytes - 1).bit_length(), address_bits=MAX_ADDRESS_BITS)
    fill_sparse_tables(program, config, rng)
    return lift(with_index_checks(program, config, rng, bad_indices), operands.kernel)
