"""Estimates of the cycles that a transfer takes. They only choose between equivalent commands.

A row that is contiguous in GM moves in bursts, at a bus word a cycle. Any other row moves in groups
of up to ``lanes`` elements a cycle, through the cache. No cycle serves two rows.
"""

from collections.abc import Callable, Iterable
from math import expm1, gcd, prod
from operator import itemgetter

from veclane.isa.config import PRESETS, Config
from veclane.kernel.integers import Shape, round_up
from veclane.kernel.tensor import GmTensor

from .views import Repeated, as_words, corner, merged, word_bytes

#: About the cycles from the start of a command to its first result.
LATENCY = 128
#: The cycles from one float sum to the next in the same word.
ADDER_LATENCY = 4
#: About the cycles between two commands of the vector unit.
_VECTOR_GAP = 8


def likely_config(ub_bytes: int) -> Config:
    """A kernel runs on any lane. It is tuned for the preset whose buffer is nearest in size."""
    return min(PRESETS.values(), key=lambda preset: abs(preset.ub_bytes - ub_bytes))


def fastest_form(config: Config, view: GmTensor, *, store: bool) -> tuple[float, GmTensor]:
    """The cycles to load or store ``view``, and the same bytes in the type that achieves them."""
    (plain,) = merged([view])
    forms = [plain]
    runs = plain.in_runs() if isinstance(plain, Repeated) else plain
    if runs.ndim > 1:
        forms += merged([as_words(runs, word_bytes(runs))])
    return min(((_direct_cycles(config, form, store), form) for form in forms), key=itemgetter(0))


def _direct_cycles(config: Config, view: GmTensor, store: bool) -> float:
    if view.strides[-1:] == (1,):
        return burst_cycles(config, view.shape, view)
    lines = misses(config, view.shape, lambda shape: bus_words(config, corner(view, shape)))
    write_out = write_out_cycles(config, view.size, lines) if store else 0
    return group_cycles(config, view.shape, view.dtype.itemsize) + lines + write_out


def write_out_cycles(
    config: Config, elements: int, lines: float, *, reduces: bool = False
) -> float:
    """A command ends by writing out the lines that it combined elements in.

    One that ``reduces`` takes a line at every miss, and overlaps no other such command.
    """
    if reduces:
        return min(lines, config.cache_lines) + 3 * LATENCY
    return min(lines, config.cache_lines, max(0, elements - lines))


def burst_cycles(config: Config, shape: Shape, view: GmTensor) -> float:
    """For a tile of ``shape``, each of whose rows is some contiguous row of ``view``."""
    steps = (stride * view.dtype.itemsize for stride in view.strides[:-1])
    row = _spanned(config, shape[-1] * view.dtype.itemsize, gcd(view.address, *steps))
    return prod(shape[:-1]) * row


def group_cycles(config: Config, shape: Shape, itemsize: int, *, aligned: bool = True) -> float:
    """For a tile that never misses. ``itemsize`` is that of its widest operand.

    A row is ``aligned`` if it starts in lane 0, and not in the lane after the last row's end.
    """
    *outer, length = shape or (1,)
    span = min(config.lanes, config.bus_bytes // itemsize)
    if aligned or prod(outer) == 1:
        return prod(outer) * -(-length // span)
    return prod(outer) * (length + span - gcd(length, span)) / span


def vector_cycles(config: Config, passes: Iterable[float]) -> float:
    """For commands that each take so many bytes of their widest operand."""
    return sum(size / config.width + _VECTOR_GAP for size in passes)


def misses(config: Config, shape: Shape, lines: Callable[[Shape], float]) -> float:
    """How often a tile misses, if each part of it brings in ``lines(part)`` lines.

    One slice of an axis finds the lines that the last one brought in, unless they were evicted.
    """
    part = (1,) * len(shape)
    count = touched = lines(part)
    for axis in reversed(range(len(shape))):
        part = (*part[:axis], *shape[axis:])
        survival = max(0, 1 - (touched / (config.cache_lines or 1)) ** 2)
        unshared = count * shape[axis]
        touched = min(lines(part), unshared)
        count = survival * touched + (1 - survival) * unshared
    return count


def random_misses(config: Config, draws: float, lines: float) -> float:
    """How often random draws from so many ``lines`` miss, if the cache starts empty."""
    held = min(lines, config.cache_lines or 1)
    cold = -held * expm1(-draws / held)
    return cold + (draws - cold) * (1 - held / lines)


def bus_words(config: Config, view: GmTensor) -> float:
    """About how many different bus words hold the elements of ``view``."""
    itemsize = view.dtype.itemsize
    runs, run_bytes, alignment = 1, itemsize, view.address
    for stride, size in sorted(zip(map(abs, view.strides), view.shape, strict=True)):
        step = stride * itemsize
        if step < run_bytes + config.bus_bytes:
            run_bytes += (size - 1) * step
        elif size > 1:
            runs, alignment = runs * size, gcd(alignment, step)
    return runs * _spanned(config, run_bytes, alignment)


def _spanned(config: Config, size: int, alignment: int) -> float:
    """The mean number of bus words under ``size`` bytes, at a multiple of ``alignment``."""
    alignment = gcd(alignment, config.bus_bytes)
    return (round_up(size, alignment) - alignment) / config.bus_bytes + 1
