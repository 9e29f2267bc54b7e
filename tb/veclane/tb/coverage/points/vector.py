"""Points of ``compares``, ``select``, ``select_bits`` and ``compress``."""

from collections.abc import Iterator
from functools import partial

from veclane.isa.command import CmpMode, Form, VectorBody
from veclane.isa.config import Config, pipelines_commands
from veclane.isa.ops import Opcode
from veclane.isa.types import MASK_BITS, MAX_REPEATS, REPEAT_BLOCKS, REPEAT_BYTES, DType

from ..point import CoverPoint, Past, codes, concatenation, fires, sizes
from .commands import OPS, PASSED, SIZE, STARTED, TYPES, body, is_tensor

#: The plan of the job that the vector unit is executing, and its op.
PLAN = "vector.sequencer.execute__plan"
RUNNING = codes(f"{PLAN}.job.opcode", Opcode)

_field = partial(body, VectorBody)
SIDES = {
    "two tensors": f"{is_tensor('src0')} && {is_tensor('src1')}",
    "scalar src0": f"!{is_tensor('src0')} && {is_tensor('src1')}",
    "scalar src1": f"{is_tensor('src0')} && !{is_tensor('src1')}",
}
_MODES = codes("decoder.head.mode", CmpMode)
_FORMS = codes("decoder.head.form", Form)
_REPEAT_FORMS = codes("decoder.head.form", (form for form in Form if form is not Form.COUNT))
_REPEAT_SIZES = sizes(SIZE, (2, 4))
_COMPARES = f"{STARTED} && {OPS['COMPARES']}"


def points(config: Config) -> Iterator[CoverPoint | Past]:
    yield from _compares()
    yield from _masks()
    yield from _selects()
    yield from _compress()
    if pipelines_commands(config):
        yield from _overlaps(config)


def _compares() -> Iterator[CoverPoint]:
    yield CoverPoint("compares.mode", "type, mode, sources", _COMPARES, TYPES, _MODES, SIDES)
    count, rows = _field("count"), _field("rows")
    yield CoverPoint(
        "compares.count",
        "size, count",
        f"{_COMPARES} && {_FORMS['COUNT']}",
        sizes(SIZE),
        {
            "1": f"{count} == 1",
            "ends inside a byte": f"{count} > 8 && {count} % 8 != 0",
            "ends at a byte": f"{count} % 8 == 0",
            f"a multiple of {REPEAT_BYTES} bytes": f"({count} << {SIZE}) % {REPEAT_BYTES} == 0",
        },
    )
    yield CoverPoint(
        "compares.repeat_form",
        "form, size, mode, sources",
        _COMPARES,
        _REPEAT_FORMS,
        _REPEAT_SIZES,
        _MODES,
        SIDES,
    )
    yield CoverPoint(
        "compares.repeats",
        "form, number of repeats",
        f"{PASSED} && {OPS['COMPARES']}",
        _REPEAT_FORMS,
        {
            **{str(n): f"{rows} == {n}" for n in (0, 1, MAX_REPEATS)},
            "between": f"{rows} > 1 && {rows} < {MAX_REPEATS}",
        },
    )

    block, repeat = _field("block_stride"), _field("repeat_stride")
    repeats = f"{_COMPARES} && !({_FORMS['COUNT']})"
    yield CoverPoint(
        "compares.strides",
        "block stride, repeat stride, of several repeats",
        f"{repeats} && {rows} > 1",
        {"0": f"{block} == 0", "1": f"{block} == 1", "more": f"{block} > 1"},
        {
            "0": f"{repeat} == 0",
            "overlapping": f"{repeat} > 0 && {repeat} < {REPEAT_BLOCKS}",
            "dense": f"{repeat} == {REPEAT_BLOCKS}",
            "more": f"{repeat} > {REPEAT_BLOCKS}",
        },
    )
    largest = {"block": f"&{block}", "repeat": f"&{repeat}"}
    yield CoverPoint("compares.largest_stride", "the stride that is 65,535", repeats, largest)


def _masks() -> Iterator[CoverPoint | Past]:
    low, high = _field("mask_low"), _field("mask_high")
    elements = f"({REPEAT_BYTES} >> {SIZE})"
    yield CoverPoint(
        "mask.count",
        "size, active elements",
        f"{_COMPARES} && {_FORMS['MASK_COUNT']}",
        _REPEAT_SIZES,
        {
            "1": f"{low} == 1",
            "some": f"{low} > 1 && {low} < {elements}",
            "E": f"{low} == {elements}",
        },
    )
    yield CoverPoint(
        "mask.bits",
        "the words with a bit set, for 16-bit elements",
        f"{_COMPARES} && {_FORMS['MASK_BITS']} && {_REPEAT_SIZES['16-bit']}",
        {"low": f"|{low} && !{high}", "high": f"!{low} && |{high}", "both": f"|{low} && |{high}"},
    )

    loaders = {
        "SET_MASK of ones": f"{OPS['SET_MASK']} && &{low} && &{high}",
        "SET_MASK": f"{OPS['SET_MASK']} && !(&{low} && &{high})",
        "MASK_COUNT": f"{OPS['COMPARES']} && {_FORMS['MASK_COUNT']}",
        "MASK_BITS": f"{OPS['COMPARES']} && {_FORMS['MASK_BITS']}",
    }
    which = concatenation(loaders.values())
    yield (loader := Past("mask_loader", which, f"{PASSED} && |{which}", len(loaders)))
    yield CoverPoint(
        "mask.register",
        "what last loaded the register, size",
        f"{_COMPARES} && {_FORMS['MASK_REGISTER']}",
        {"reset": f"!{loader}", **{name: f"{loader}[{n}]" for n, name in enumerate(loaders)}},
        _REPEAT_SIZES,
    )

    yield CoverPoint(
        "mask.effect",
        "what the mask does in a repeat",
        f"{PLAN}.repeats",
        {
            "clears a true bit": "vector.compare.decided_valid"
            " && |(vector.compare.decided_holds & ~vector.compare.decided_inside & 8'h80)",
            "has bits past E": f"{fires('vector.operands.o')} && !{PLAN}.size[0]"
            f" && |vector.mask.mask[{MASK_BITS - 1}:{MASK_BITS // 2}]",
            "spares a block outside UB": "vector.control__done && !vector.control__failing"
            " && |vector.sequencer.executing_outside",
        },
    )


def _overlaps(config: Config) -> Iterator[CoverPoint]:
    opcodes = [Opcode.COMPARES, Opcode.SELECT, Opcode.SELECT_BITS, Opcode.IOTA]
    opcodes += [Opcode.ELEMENTWISE, Opcode.CAST] * config.arithmetic
    yield CoverPoint(
        "vector.overlap",
        "a job that starts to execute while the last is being written",
        "vector.sequencer.execute__start && vector.sequencer.writing",
        codes("vector.sequencer.execute__upcoming.job.opcode", opcodes),
    )


def _selects() -> Iterator[CoverPoint]:
    select = f"{STARTED} && {OPS['SELECT']}"
    masks = codes("decoder.head.aux_dtype", (t for t in DType if t.is_mask))
    yield CoverPoint(
        "select.types", "size, type of mask, sources", select, sizes(SIZE), masks, SIDES
    )
    count, rows, pitch = _field("count"), _field("rows"), _field("pitch")
    yield CoverPoint(
        "select.rows",
        "rows, mask row, source row",
        select,
        {"one": f"{rows} == 1", "several": f"{rows} > 1"},
        {"as long": f"{pitch} == {count}", "longer": f"{pitch} > {count}"},
        {
            "whole blocks": f"({count} << {SIZE}) % 32 == 0",
            "ragged": f"({count} << {SIZE}) % 32 != 0",
        },
    )

    # A word of a mask with no excess starts with an element that counts.
    word = "vector.aux__word__payload"
    yield CoverPoint(
        "select.mask_value",
        "size of the mask, its only byte that is not 0",
        f"{fires('vector.aux__word')} && {RUNNING['SELECT']} && {PLAN}.one_row",
        sizes(f"{PLAN}.job.aux_size", (1, 2, 4)),
        lambda size: _lone_bytes(word, int(size.removesuffix("-bit"))),
    )
    yield CoverPoint(
        "select.choice",
        "op, size, the source that is picked",
        fires("vector.operands.o"),
        {op: RUNNING[op] for op in ("SELECT", "SELECT_BITS")},
        sizes(f"{PLAN}.size"),
        {
            "src0": "vector.operands.o__payload.chosen[0]",
            "src1": "!vector.operands.o__payload.chosen[0]",
        },
    )
    yield CoverPoint(
        "select_bits.sources",
        "size, sources, count",
        f"{STARTED} && {OPS['SELECT_BITS']}",
        sizes(SIZE),
        {**SIDES, "two scalars": f"!{is_tensor('src0')} && !{is_tensor('src1')}"},
        {"ends inside a byte": f"{count} % 8 != 0", "ends at a byte": f"{count} % 8 == 0"},
    )


def _lone_bytes(word: str, bits: int) -> dict[str, str]:
    element = f"{word}[{bits - 1}:0]"
    lone = {
        f"byte {n}": f"|{element} && {element} == {word}[{8 * n}+:8] * {1 << 8 * n}"
        for n in range(bits // 8)
    }
    return {"none": f"!{element}", **lone}


def _compress() -> Iterator[CoverPoint]:
    kept, extent = "vector.compress.compactor.kept", f"{PLAN}.extent"
    yield CoverPoint(
        "compress.kept",
        "size, elements kept, place",
        f"{fires('vector.writer.skid.i')} && vector.writer.skid.i__payload.last"
        f" && {PLAN}.compresses && !{PLAN}.empty",
        sizes(f"{PLAN}.size"),
        {"none": f"!{kept}", "some": f"|{kept} && {kept} <= {extent}", "all": f"{kept} > {extent}"},
        {"in place": "vector.compress.in_place", "elsewhere": "!vector.compress.in_place"},
    )
