"""The payload at each boundary between stages.

From `group` on, every command ends with one transfer that has ``end`` set and carries no element.
"""

from amaranth.lib.data import ArrayLayout, StructLayout
from amaranth.utils import ceil_log2, exact_log2

from veclane.isa.arithmetic import Reduce
from veclane.isa.config import Config, combined_lines
from veclane.isa.faults import Fault
from veclane.isa.types import DType

from .. import buffer
from ..axi import burst_layout
from ..jobs import Indexing, count_bits


def offset_bits(config: Config) -> int:
    """Width of a byte's position in a bus word."""
    return exact_log2(config.bus_bytes)


def line_bits(config: Config) -> int:
    """Width of a bus word's number in GM."""
    return config.address_bits - offset_bits(config)


def set_bits(lines: int) -> int:
    return ceil_log2(lines)


def waiting_accesses(config: Config) -> int:
    """Accesses that may wait for their lines. They cover a pipeline's own latency at least."""
    return max(config.outstanding, 16)


def lane_sizes(config: Config, lane: int) -> range:
    """The element sizes that a lane meets: a group never holds more than one bus word."""
    return range(min(4, offset_bits(config) - lane.bit_length() + 1))


def row(config: Config) -> StructLayout:
    """One row of the tile's last axis."""
    position = buffer.address_bits(config)
    return StructLayout(
        {
            "address": config.address_bits,  # of the first element, but for its index
            "last": position,  # the length, less one
            "active": count_bits(config),  # how many elements are, from the first on
            "next_index": 1,  # for `Indexing.EACH_ROW`: the next row takes the next index,
            "first_index": 1,  # unless it starts again at the first
            "final": 1,  # the command's last row
            "contiguous": 1,
            "size": 2,
            "index_size": 2,
            "indexing": Indexing,
            "index": position,
        }
    )


def group(config: Config) -> StructLayout:
    """Neighbours in a row: one for each of some lanes, or else a ``run`` that lane 0 addresses."""
    position = buffer.address_bits(config)
    return StructLayout(
        {
            "end": 1,
            "run": 1,
            "active": config.lanes,
            "offset": offset_bits(config),  # of the first element, if lane n holds element n
            "extent": position,  # bytes of the tile less one, inactive elements included
            "row_address": config.address_bits,
            "top_column": count_bits(config),  # the column that the highest lane would hold
            "fetch": 1,  # the indices are in the next word of the index tensor
            "index_position": position,  # which index lane 0 uses
        }
    )


def addressed(config: Config) -> StructLayout:
    """A group with its GM addresses. Only ``live`` lanes touch GM."""
    return StructLayout(
        {
            "end": 1,
            "fault": Fault,  # with `end`: that of the command's first offending element
            "run": 1,
            "size": 2,
            "offset": offset_bits(config),
            "extent": buffer.address_bits(config),
            "live": config.lanes,
            "address": ArrayLayout(config.address_bits, config.lanes),
        }
    )


def _request_fields(config: Config) -> dict:
    return {
        "end": 1,
        "fault": Fault,
        "size": 2,
        "offset": offset_bits(config),
        "bytes": offset_bits(config) + 1,
        "beat": 1,  # these bytes are those of one beat of a burst, and no lane is live
    }


def request(config: Config) -> StructLayout:
    """The next ``bytes`` of the tile, at ``offset`` in a word: lanes' elements, or a beat."""
    return StructLayout(
        {
            **_request_fields(config),
            "burst": burst_layout(),
            "live": config.lanes,
            "address": ArrayLayout(config.address_bits, config.lanes),
        }
    )


#: How a command uses the cache.
POLICY = StructLayout(
    {
        "expire": 1,  # it starts with an empty cache
        "reduces": 1,  # it updates what GM holds, so even its beats need lines
    }
)


def data_access(config: Config, lines: int) -> dict:
    """The fields of an `access` that the cache's data side needs."""
    return {
        **_request_fields(config),
        "first": 1,
        "final": 1,
        "replace": 1,  # `set` takes a new line before any lane is served
        "set": set_bits(lines),
        "served": config.lanes,
        "sets": ArrayLayout(set_bits(lines), config.lanes),
        "offsets": ArrayLayout(offset_bits(config), config.lanes),
    }


def access(config: Config, lines: int) -> StructLayout:
    """A cycle's work on a request: at most one new line, and the lanes that then hit.

    A request takes one access for each line that it misses, and at least one.
    """
    return StructLayout(
        {
            **data_access(config, lines),
            "burst": burst_layout(),
            "line": line_bits(config),  # the new line, or the beat's
            "fresh": config.lanes,  # the lanes in the new line
            "occupied": 1,  # `set` held another line
            "no_allocate": 1,  # the new line is written around the cache, and `set` stays empty
            "reduces": 1,
        }
    )


#: What happens to a whole line in an `update`, together with the lanes that are ``fresh``.
LINE_ACTIONS = StructLayout(
    {
        "bypass": 1,  # those lanes, or the beat, are written around the cache
        "evict": 1,  # the line in `set` is written out, and becomes the set's victim
        "fill": 1,  # `set` takes a line from GM
        "restore": 1,  # `set` takes its last victim back
    }
)


def update(config: Config) -> StructLayout:
    """A cycle's work for the write combiner. A beat is served as lane 0."""
    fields = data_access(config, combined_lines(config))
    del fields["replace"]
    return StructLayout(
        {
            **fields,
            "fresh": config.lanes,
            "actions": LINE_ACTIONS,
            "line": line_bits(config),  # the one that is written out, if any
            "burst": burst_layout(),
        }
    )


#: How a command's values join those in GM.
REDUCTION = StructLayout({"reduce": Reduce, "dtype": DType})


def loaded_update(config: Config) -> StructLayout:
    """An update, with its request's bytes at their offset in ``data``."""
    loaded = {"data": 8 * config.bus_bytes, "reduction": REDUCTION}
    return StructLayout({**update(config).members, **loaded})


def chunk(config: Config) -> StructLayout:
    """A reader's request, with its bytes at their offset in ``data``."""
    return StructLayout(
        {
            "end": 1,
            "fault": Fault,
            "bus_error": 1,
            "offset": offset_bits(config),
            "bytes": offset_bits(config) + 1,
            "data": 8 * config.bus_bytes,
            "tile_address": buffer.address_bits(config),
        }
    )


def write_beat(config: Config) -> StructLayout:
    return StructLayout(
        {
            "end": 1,
            "fault": Fault,
            "line": line_bits(config),
            "burst": burst_layout(),
            "data": 8 * config.bus_bytes,
            "strobe": config.bus_bytes,
        }
    )
