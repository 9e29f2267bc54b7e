"""Running the tiles of a whole-array op through the scratch area."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from math import prod
from typing import TypeVar

from veclane.isa.command import Dialect
from veclane.kernel import Kernel, dma
from veclane.kernel.integers import flag
from veclane.kernel.kernel import recording_of
from veclane.kernel.recording import MIN_SCRATCH_BYTES, Recording, Rules
from veclane.kernel.tensor import GmTensor, UbTensor

from . import schedule
from .cost import LATENCY, fastest_form, likely_config
from .loop import Buffer, Loop, Plan
from .tiling import Tiling

#: The scratch area is this fraction of the kernel's ``ub_bytes``.
SCRATCH_SHARE = 4
MAX_TILES = 1 << 20
#: Estimates are rough, so another way must beat the plain one by this share and these cycles.
_MARGIN_SHARE, _MARGIN_CYCLES = 0.03, 64
#: Between two steps of a plan, a write is answered, and then a read.
_STEP_CYCLES = 2 * LATENCY
_WORTH_A_DETOUR = 3 * _STEP_CYCLES
_Way = TypeVar("_Way")


def call(
    kernel: Kernel, op: str, *, padded: bool = True, wrap_negative: bool = True
) -> AbstractContextManager[Recording]:
    """Scope a whole-array op. Unless it is ``padded``, an index out of range is a fault."""
    # In the device dialect, a negative index counts from the end.
    dialect = Dialect.DEVICE if flag("wrap_negative", wrap_negative) else Dialect.DOCUMENTED
    rules = Rules(strict=False, dialect=dialect, check_index=not padded, within_views=True)
    return _pipelined(recording_of(kernel).call(f"ops.{op}", rules))


@contextmanager
def _pipelined(scope: AbstractContextManager[Recording]) -> Iterator[Recording]:
    with scope as recording:
        first = len(recording.commands)
        yield recording
    schedule.reorder(recording, first)


def run_fastest(
    recording: Recording, loops: Iterable[Loop], detours: Iterable[Plan | None] = ()
) -> None:
    """Record the fastest of several ways to the same effect. The first loop is the plain one.

    ``detours`` take several steps, so they are not even made for a job that is too short to gain.
    """
    steps = _fitted(recording, [loops])
    assert steps is not None, "the smallest scratch area holds a tile of any plain loop"
    if _cycles(steps) > _WORTH_A_DETOUR:
        plans = (_fitted(recording, plan) for plan in detours if plan)
        steps = _fastest(steps, filter(None, plans), _cycles)
    for tiling in steps:
        if tiling.count > MAX_TILES:
            raise ValueError(
                f"{prod(tiling.loop.shape)} elements take {tiling.count} tiles through a scratch "
                f"area of {len(tiling.scratch)} bytes, and the limit for one call is {MAX_TILES}"
            )
    for tiling in steps:
        _run(recording, tiling)


def _fitted(recording: Recording, plan: Plan) -> list[Tiling] | None:
    """The fastest tiling of each step that is not empty, or None if a step does not fit."""
    config, steps = likely_config(recording.ub_bytes), []
    for step in plan:
        if loops := [loop for loop in step if prod(loop.shape)]:
            tilings = filter(None, (Tiling.fitted(x, config, _scratch(recording)) for x in loops))
            if not (plain := next(tilings, None)):
                return None
            steps.append(_fastest(plain, tilings, lambda tiling: tiling.cycles))
    return steps


def _fastest(plain: _Way, others: Iterable[_Way], cycles: Callable[[_Way], float]) -> _Way:
    fastest, to_beat = plain, cycles(plain) * (1 - _MARGIN_SHARE) - _MARGIN_CYCLES
    for other in others:
        if cycles(other) < to_beat:
            fastest, to_beat = other, cycles(other)
    return fastest


def _cycles(steps: Sequence[Tiling]) -> float:
    return sum(tiling.cycles for tiling in steps) + _STEP_CYCLES * (len(steps) - 1)


def _run(recording: Recording, tiling: Tiling) -> None:
    buffers, places = tiling.loop.buffers, tiling.places()
    loaded: dict[Buffer, tuple[GmTensor, UbTensor]] = {}
    kinds: set[tuple[bool, ...]] = set()

    def operands(view: GmTensor, tensor: UbTensor, *, store: bool) -> tuple[GmTensor, UbTensor]:
        _, view = fastest_form(tiling.config, view, store=store)
        return view, replace(tensor, shape=view.shape, dtype=view.dtype)

    for tile in tiling:
        first = len(recording.commands)
        lengths = tuple(part.stop - part.start for part in tile)
        tensors = []
        for buffer in buffers:
            address = places[buffer][recording.progress.tiles % len(places[buffer])]
            tensor = UbTensor(recording.owner, address, buffer.shape(lengths), buffer.dtype)
            if buffer.source is not None:
                view = buffer.part(tile)
                if buffer not in loaded or not _starts_with(loaded[buffer][0], view):
                    dma.load(recording, *operands(view, tensor, store=False))
                    loaded[buffer] = view, tensor
                tensor = replace(tensor, address=loaded[buffer][1].address)
            tensors.append(tensor)

        # The first tile to use the cache must see what other masters have written. Whether a tile
        # uses it, or goes in bursts, depends on which of its axes are longer than 1.
        kind = tuple(length > 1 for length in lengths)
        with recording.call("tile", replace(recording.rules, keep_lines=kind in kinds)):
            tiling.loop.work(tile, *tensors)
        kinds.add(kind)
        for buffer, tensor in zip(buffers, tensors, strict=True):
            if buffer.sink is not None:
                dma.store(recording, *operands(buffer.sink[tile], tensor, store=True))
        schedule.end_tile(recording, first)


def _starts_with(whole: GmTensor, part: GmTensor) -> bool:
    """Whether ``part``, another tile of the same view, has the first elements of ``whole``."""
    outermost = next((axis for axis, size in enumerate(whole.shape) if size > 1), 0)
    inner = slice(outermost + 1, None)
    is_inside = all(map(operator.le, part.shape, whole.shape))
    return is_inside and (whole.address, whole.shape[inner]) == (part.address, part.shape[inner])


def _scratch(recording: Recording) -> range:
    """The scratch area: its share of UB, or what is left when the first op needs it."""
    if recording.progress.scratch is None:
        size = min(recording.ub_bytes // SCRATCH_SHARE, recording.ub_free)
        recording.progress.scratch = recording.reserve_ub(max(size, MIN_SCRATCH_BYTES))
    return recording.progress.scratch
