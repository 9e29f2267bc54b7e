"""Points of ``elementwise``, ``cast`` and ``iota``."""

from collections.abc import Iterator

from veclane.isa.arithmetic import CAST_TYPES, Operation
from veclane.isa.command import VectorBody
from veclane.isa.config import Config

from ..point import CoverPoint, codes, fires, sizes
from .commands import OPS, SIZE, STARTED, body, is_tensor
from .vector import SIDES


def points(config: Config) -> Iterator[CoverPoint]:
    yield from _iota(config)
    if config.arithmetic:
        yield from _elementwise()
        yield from _cast()
    if config.arithmetic and config.arithmetic_width < config.width:
        yield from _folders()


def _iota(config: Config) -> Iterator[CoverPoint]:
    length, step = f"({body(VectorBody, 'count')} << {SIZE})", "decoder.head.src1"
    yield CoverPoint(
        "iota.length",
        "size, length",
        f"{STARTED} && {OPS['IOTA']} && !{is_tensor('src1')} && |{step}",
        sizes(SIZE),
        {"one word": f"{length} <= {config.width}", "more": f"{length} > {config.width}"},
    )


def _elementwise() -> Iterator[CoverPoint]:
    started = f"{STARTED} && {OPS['ELEMENTWISE']}"
    operations = codes("decoder.head.operation", Operation)
    yield CoverPoint(
        "elementwise.types",
        "operation, type",
        started,
        operations,
        lambda name: codes("decoder.head.dtype", Operation[name].types),
    )
    yield CoverPoint("elementwise.sources", "operation, sources", started, operations, SIDES)
    yield CoverPoint(
        "elementwise.stall",
        "the blocks that hold a step while the pipeline stalls",
        "vector.elementwise.computing2_valid && !vector.elementwise.advance",
        {
            "float adders": "vector.elementwise.computing2_adds_floats",
            "multipliers": "vector.elementwise.computing2_multiplies",
        },
    )


def _cast() -> Iterator[CoverPoint]:
    yield CoverPoint(
        "cast.types",
        "type of the source, type of the result",
        f"{STARTED} && {OPS['CAST']}",
        codes("decoder.head.dtype", CAST_TYPES),
        codes("decoder.head.aux_dtype", CAST_TYPES),
    )
    ends = {
        "widens": (f"{fires('vector.cast.parts')} && vector.cast.parts__payload.last", "ratio"),
        "narrows": (
            f"{fires('vector.cast.converted')} && vector.cast.converted__payload.last",
            "converted__payload.ratio",
        ),
    }
    places = {"widens": "vector.cast.eighth", "narrows": "vector.cast.place"}
    yield CoverPoint(
        "cast.last_part",
        "direction, factor, the last part's place in its word",
        "1",
        {way: when for way, (when, _) in ends.items()},
        lambda way: {f"{1 << r} times": f"vector.cast.{ends[way][1]} == {r}" for r in (1, 2, 3)},
        lambda way, _: {"first": f"!{places[way]}", "later": f"|{places[way]}"},
    )


def _folders() -> Iterator[CoverPoint]:
    folders = {op: f"vector.{op}_folder" for op in ("elementwise", "cast")}
    yield CoverPoint(
        "folder.last_part",
        "op, where the sources end in their word",
        "1",
        {op: f"{at}.inner__i__valid && {at}.inner__i__payload.last" for op, at in folders.items()},
        lambda op: {"first part": f"!{folders[op]}.number", "later": f"|{folders[op]}.number"},
    )
