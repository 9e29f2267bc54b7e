"""The names that bins have in older coverage files. None of them may be used again.

A bin that a file lacks counts as not sampled, so adding a bin needs no migration. Renaming one
does. Line and toggle counts belong to their own Verilog text, and keep that text's names.
"""

from .points import Bin

_USERS = ("shared", "reader", "writer")
_READ_PORTS = ("vector_src0", "vector_src1", "vector_aux", "writer_tile")
_POINTS = {
    "buffer.conflict": "buffer.bank_conflict",
    "cache.expiry": "cache.invalidation",
    "combiner.rounds": "combiner.scheduler",
    "fault.several": "fault.multiple",
    "units.together": "units.concurrent",
}
_LABELS = {
    "miss in a set that is taken": "miss with eviction",
    "the epoch comes round": "the epoch wraps",
    "a line goes out for another": "eviction",
    "a line goes out at the end": "flush at the end",
    "lanes take turns at a bank": "bank conflict",
    "lanes wait for a line to go out": "lanes wait for an eviction",
    "intake.queue.stored": "commands",
    "reader.in_flight": "read transactions",
    "reader.steps.stored": "reads that wait for data",
    "writer.sender.in_flight": "write transactions",
    **{f"{u}_generator.waiting.stored": f"{u} groups that wait for an index" for u in _USERS},
    **{f"{u}_generator.addresses.inside": f"{u} address pipeline" for u in _USERS},
    **{f"buffer.{u}_index_owed": f"{u}_index reads" for u in _USERS},
    **{f"buffer.{port}_owed": f"{port} reads" for port in _READ_PORTS},
}


def renamed(point: str, labels: list[str]) -> Bin:
    """The bin as it is called today."""
    return _POINTS.get(point, point), tuple(_LABELS.get(label, label) for label in labels)
