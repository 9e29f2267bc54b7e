"""Points of the memory ops' arguments, and of each index and address that comes of them."""

from collections.abc import Generator, Iterator

from veclane.isa.command import Dialect, MemoryBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode
from veclane.isa.types import MAX_BOUNDARY, MAX_RANK, DType

from ...rules.cases import INDEXED, READERS, WRITERS
from ..point import Choices, CoverPoint, Past, any_of, codes, concatenation, only, sizes
from .commands import OPS, SIZE, STARTED, body, generators

#: The codes of `veclane.hdl.jobs.Indexing`.
INDEXINGS = {"EACH_ELEMENT": 1, "EACH_COLUMN": 2, "EACH_ROW": 3}

_COPIES = only(OPS, *(op.name for op in READERS + WRITERS if not op.is_indexed))
_INDEXED = only(OPS, *(op.name for op in INDEXED))
_RANKS = {f"rank {n}": f"decoder.head.rank == {n}" for n in range(1, MAX_RANK + 1)}
_DIALECTS = codes("decoder.head.dialect", Dialect)
_PLACES = {"dim": "decoder.accumulator.indexed", "another axis": "!decoder.accumulator.indexed"}
_SIZE, _STRIDE = "decoder.axis.size", "decoder.axis.stride"
_START, _END = "decoder.axis.start", "decoder.axis.end"


def points(config: Config) -> Iterator[CoverPoint | Past]:
    yield from _commands()
    yield from _axes(config)
    yield from _indices(config)
    yield from _index_checks(config)
    yield from _addresses(config)


def _commands() -> Iterator[CoverPoint]:
    yield CoverPoint("copy.rank", "op, rank", STARTED, _COPIES, _RANKS)
    yield CoverPoint(
        "indexed.shape",
        "op, rank, dim, dialect",
        STARTED,
        _INDEXED,
        _RANKS,
        lambda _, rank: {f"dim {n}": f"decoder.head.dim == {n}" for n in range(int(rank[-1]))},
        _DIALECTS,
    )
    integers = codes("decoder.head.aux_dtype", (dtype for dtype in DType if dtype.is_integer))
    yield CoverPoint(
        "indexed.types", "op, type of index, size", STARTED, _INDEXED, integers, sizes(SIZE)
    )
    checked = f"{STARTED} && decoder.head.check_index"
    yield CoverPoint(
        "indexed.check_index", "op, type of index, dialect", checked, _INDEXED, integers, _DIALECTS
    )
    boundary, most = body(MemoryBody, "boundary"), f"33'd{MAX_BOUNDARY}"
    yield CoverPoint(
        "indexed.boundary",
        "op, index_boundary",
        STARTED,
        _INDEXED,
        {
            "0": f"{boundary} == 0",
            "1": f"{boundary} == 1",
            "between": f"{boundary} > 1 && {boundary} < {most}",
            "2^32": f"{boundary} == {most}",
        },
    )


def _on_some_axis(name: str, choices: Choices) -> Generator[Past, None, dict[str, Choices]]:
    """For dim, and for the other axes, whether each choice held on one of the command's."""
    found = {}
    for number, (place, is_place) in enumerate(_PLACES.items()):
        now = concatenation(f"{is_place} && {each}" for each in choices.values())
        value = f"decoder.accumulator.begin ? 0 : past.{name}{number} | {now}"
        when = "decoder.accumulator.begin || decoder.accumulator.fold"
        yield (past := Past(f"{name}{number}", value, when, len(choices)))
        found[place] = {label: f"{past}[{n}]" for n, label in enumerate(choices)}
    return found


def _axes(config: Config) -> Iterator[CoverPoint | Past]:
    places = dict.fromkeys(_PLACES, "1")
    span, size = f"($signed({_END}) - $signed({_START}) + 65'sd0)", f"$signed({{1'b0, {_SIZE}}})"
    cuts = yield from _on_some_axis(
        "cut",
        {
            "before the start": f"{span} < 0",
            "at the start": f"{span} == 0",
            "inside the tile": f"{span} > 0 && {span} < {size}",
            "at the end": f"{span} == {size}",
            "past the end": f"{span} > {size}",
        },
    )
    yield CoverPoint(
        "indexed.end_offset",
        "op, axis, where end_offset falls",
        STARTED,
        _INDEXED,
        # Off dim, the offsets of index_select give the tile its shape.
        lambda op: only(places, "dim") if op == Opcode.INDEX_SELECT.name else places,
        lambda _, place: cuts[place],
    )

    signs = {"negative": f"$signed({_START}) < 0", "positive": f"$signed({_START}) > 0"}
    starts = yield from _on_some_axis("start", signs)
    yield CoverPoint(
        "indexed.start_offset",
        "op, dialect, axis, sign of start_offset",
        STARTED,
        _INDEXED,
        _DIALECTS,
        places,
        lambda _op, _dialect, place: starts[place],
    )

    steps = {
        "negative": f"$signed({_STRIDE}) < 0",
        "0": f"{_STRIDE} == 0",
        "1": f"{_STRIDE} == 1",
        "more": f"$signed({_STRIDE}) > 1",
    }
    if config.address_bits > 36:
        steps["past 32 bits"] = f"$signed({_STRIDE}) >= 64'sd{1 << 32}"
    matters = f"({_PLACES['dim']} || {_SIZE} > 1)"
    strides = yield from _on_some_axis("stride", {k: f"{matters} && {v}" for k, v in steps.items()})
    yield CoverPoint(
        "indexed.stride", "op, axis, stride", STARTED, _INDEXED, places, lambda _, at: strides[at]
    )
    of_views = only(strides["another axis"], "negative", "1", "more")
    yield CoverPoint("copy.stride", "op, stride", STARTED, _COPIES, of_views)


def _indices(config: Config) -> Iterator[CoverPoint | Past]:
    """Lane 0 of each address generator, just before a negative index wraps."""
    for user, name in generators(config).items():
        moves = f"{name}.addresses.joined__ready"
        yield Past(f"{user}_dialect", f"{name}.addresses.picked_wrap_negative", moves)
    stages = {user: f"{name}.addresses.shared" for user, name in generators(config).items()}

    def values(user: str, *_: str) -> dict[str, str]:
        index, boundary = f"{stages[user]}_index0", f"$signed({{1'b0, {stages[user]}_boundary}})"
        value, fits = f"$signed({{{index}.negative, {index}.low}})", f"!{index}.overflow"
        return {
            "0": f"{fits} && {value} == 0 && {boundary} > 0",
            "boundary - 1": f"{fits} && {value} == {boundary} - 1 && {boundary} > 1",
            "boundary": f"{fits} && {value} == {boundary}",
            "above the boundary": f"{fits} && {value} > {boundary}",
            "-1": f"{fits} && {value} == -1",
            "-boundary": f"{fits} && {value} == -{boundary} && {boundary} > 1",
            "-boundary - 1": f"{fits} && {value} == -{boundary} - 1 && {boundary} > 0",
            "out only above bit 31": f"{index}.overflow && {index}.low < {stages[user]}_boundary",
        }

    def indexings(user: str) -> dict[str, str]:
        return {kind: f"{stages[user]}_indexing == {code}" for kind, code in INDEXINGS.items()}

    yield CoverPoint(
        "index.value",
        "address generator, indexing, dialect, an active element's index",
        "1",
        {user: f"{stage}_valid && {stage}_active[0]" for user, stage in stages.items()},
        indexings,
        lambda user, _: codes(f"past.{user}_dialect", Dialect),
        values,
    )


def _index_checks(config: Config) -> Iterator[CoverPoint]:
    pipelines = {user: f"{name}.addresses" for user, name in generators(config).items()}

    def cases(user: str) -> dict[str, str]:
        at, stage = pipelines[user], f"{pipelines[user]}.wrapped"
        checks = f"{stage}_valid && {stage}_check_index && !{stage}_end && !{stage}_offset"
        inside = f"(!{stage}_overflow[0] && {stage}_index0 < {stage}_boundary)"
        return {
            "an index in bounds": f"{checks} && {stage}_active[0] && {inside}",
            "a bad index that is not active": f"{checks} && !{stage}_active[0] && !{inside}",
            "a bad index of an element": f"{_is_first_bad(at)} && {at}.checked_own_indices",
            "a bad index of a row": f"{_is_first_bad(at)} && !{at}.checked_own_indices",
            "GM_RANGE, then a bad index": f"{at}.faults && {at}.is_index"
            f" && {at}.fault == {Fault.GM_RANGE:d}",
            "a bad index, then GM_RANGE": f"{at}.faults && !{at}.is_index"
            f" && {at}.fault == {Fault.INDEX_RANGE:d}",
        }

    users = dict.fromkeys(pipelines, "1")
    yield CoverPoint("index.check", "address generator, what check_index meets", "1", users, cases)
    if config.lanes == 1:
        return

    def in_lane(lane: int) -> str:
        return any_of(
            f"{_is_first_bad(at)} && {at}.checked_first_offender[{lane}]"
            for at in pipelines.values()
        )

    stages = [f"{at}.compared" for at in pipelines.values()]
    both = (f"{s}_valid && |{s}_bad_index && |({s}_live & ({s}_early | {s}_late))" for s in stages)
    places = {
        "in the first lane": in_lane(0),
        "in the last lane": in_lane(config.lanes - 1),
        "in one group with GM_RANGE": any_of(both),
    }
    yield CoverPoint("index.check_lanes", "place of a bad index", "1", places)


def _is_first_bad(pipeline: str) -> str:
    return f"{pipeline}.faults && {pipeline}.is_index && !{pipeline}.failing"


def _addresses(config: Config) -> Iterator[CoverPoint]:
    lanes = {user: f"{name}.addresses" for user, name in generators(config).items()}

    def places(user: str) -> dict[str, str]:
        stage = f"{lanes[user]}.compared"
        early, late, live = (f"{stage}_{name}" for name in ("early", "late", "live"))
        address, end = f"{stage}_address0", f"{stage}_allocation_end"
        element, row = f"{live}[0] && !{stage}_run", f"{live}[0] && {stage}_run"
        outside = f"({early}[0] || {late}[0])"
        return {
            "element before it": f"!{stage}_run && |({live} & {early})",
            "element just past it": f"{element} && {address} == {end}",
            "element far past it": f"{element} && {address} > {end}",
            "its last element": f"{element} && {address} + (1 << {stage}_size) == {end}",
            "row outside it": f"{row} && {outside}",
            "row that runs out of it": f"{live}[0] && {lanes[user]}.overruns && !{late}[0]",
            "row that ends with it": f"{row} && {address} + {stage}_extent + 1 == {end}",
            "skipped element outside it": f"!{stage}_end && !{live}[0] && {outside}",
        }

    yield CoverPoint(
        "address.allocation",
        "address generator, where an access lies in the allocation",
        "1",
        {user: f"{name}.compared_valid" for user, name in lanes.items()},
        places,
    )
