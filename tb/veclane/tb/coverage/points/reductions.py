"""Points of the scatters with ``reduce``, and of the hazards that they meet in the combiner."""

from collections.abc import Iterator

from veclane.isa.arithmetic import Reduce
from veclane.isa.config import Config
from veclane.isa.ops import Opcode

from ..point import CoverPoint, Past, codes, fires, only
from .commands import OPS, STARTED, is_tensor

_REDUCING = only(OPS, *(op.name for op in Opcode if "reduce" in op.op.options))
_REDUCTIONS = codes("decoder.head.reduce", filter(None, Reduce))


def points(config: Config) -> Iterator[CoverPoint | Past]:
    if config.arithmetic:
        yield from _commands()
        yield from _hazards(config)


def _commands() -> Iterator[CoverPoint | Past]:
    yield CoverPoint(
        "reduce.types",
        "op, reduction, type",
        STARTED,
        _REDUCING,
        _REDUCTIONS,
        lambda _, name: codes("decoder.head.dtype", Reduce[name].types),
    )
    scatters = f"{STARTED} && {OPS['SCATTER']}"
    values = {"tensor": is_tensor("src0"), "scalar": f"!{is_tensor('src0')}"}
    yield CoverPoint("reduce.value", "reduction, value", scatters, _REDUCTIONS, values)

    starts, reduce = fires("writer.control__job"), "writer.control__job__payload.tile.reduce"
    yield (earlier := Past("reduce", reduce, starts, max(Reduce).bit_length()))
    yield CoverPoint(
        "reduce.sequence",
        "the writer's reduction, the one after it",
        starts,
        codes(str(earlier), Reduce),
        codes(reduce, Reduce),
    )


def _hazards(config: Config) -> Iterator[CoverPoint]:
    directory = "writer.directory"
    looks_up, reads = f"{directory}.known_valid", f"{directory}.decided_valid"
    yield CoverPoint(
        "reduce.line",
        "a line that a value needs",
        "1",
        {
            "is read into an empty set": f"{looks_up} && {directory}.fills && !{directory}.evicts",
            "is read, and evicts another": f"{looks_up} && {directory}.fills && {directory}.evicts",
            "is the set's last victim": f"{looks_up} && {directory}.restores",
            "waits for its write's response": f"{reads} && {directory}.waits",
        },
    )
    bank = "writer.combiner.bank0"
    events = {"for the last sum of its row": f"{bank}.round__valid && !{bank}.round__ready"}
    if config.lanes > 1:
        lanes = f"{bank}.tasks.o__payload"
        same = f"&{bank}.pending[1:0] && {lanes}.lane1.same_place"
        events["for another lane with its address"] = f"{bank}.cut__valid && {same}"
    yield CoverPoint("reduce.wait", "what a value waits for in its bank", "1", events)
