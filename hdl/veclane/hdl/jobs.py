"""What the front end gives a unit, and what the unit reports."""

from enum import IntEnum

from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.isa.arithmetic import Operation, Reduce
from veclane.isa.command import CmpMode, Form, VectorBody
from veclane.isa.config import Config, pipelines_commands
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Unit
from veclane.isa.types import MASK_BITS, MAX_BOUNDARY, MAX_RANK, MAX_REPEATS, REPEAT_BYTES, DType

from . import buffer


def jobs_in_flight(config: Config, unit: Unit) -> int:
    """The most commands that a unit is given before the first of them is done."""
    if unit is Unit.VECTOR:
        return 4 if pipelines_commands(config) else 1
    return config.commands_in_flight


def count_bits(config: Config) -> int:
    """Width of a count of bytes or elements that fit the buffer."""
    return config.ub_bytes.bit_length()


def extent_bits(config: Config) -> int:
    """Width of an offset into a source. A repeat form may read the same blocks again and again."""
    return max(buffer.address_bits(config), (MAX_REPEATS * REPEAT_BYTES).bit_length())


def vector_job(config: Config) -> data.StructLayout:
    """A well-formed vector command. Fields not described here are the command's own.

    Its operands lie inside the buffer, except that the unit must check the source blocks of a
    repeat form. In an op that ``is_empty``, the counts mean nothing.
    """
    address, count = buffer.address_bits(config), count_bits(config)
    body = VectorBody.layout()
    return data.StructLayout(
        {
            "opcode": Opcode,
            "dtype": DType,
            "aux_size": 2,
            "result_dtype": DType,  # of a cast
            "operation": Operation,
            "mode": CmpMode,
            "form": Form,
            "dst": address,
            "aux": address,
            # A source is a tensor at its address or a scalar, repeated to fill 64 bits.
            "src0": address,
            "src1": address,
            "src0_is_scalar": 1,
            "src1_is_scalar": 1,
            "scalar0": 64,
            "scalar1": 64,
            "is_empty": 1,
            # The number of the last element, and its offset in bytes as if there were no gaps.
            "last": count + 3,
            "extent": extent_bits(config),
            "count": count,
            "rows": count,
            "pitch": count,
            "block_stride": body["block_stride"].width,
            "repeat_stride": body["repeat_stride"].width,
            "mask": MASK_BITS,
        }
    )


def unit_port(job: data.Layout) -> wiring.Signature:
    """The front end's view of a unit, which completes its jobs in the order given.

    ``done`` is high for one cycle when all of a job's writes have taken effect, and ``fault`` is
    valid with it. ``failing`` may rise earlier, to stop new commands from starting. ``working``
    is high in a cycle in which the unit moves data.
    """
    return wiring.Signature(
        {
            "job": Out(stream.Signature(job)),
            "done": In(1),
            "fault": In(Fault),
            "failing": In(1),
            "working": In(1),
        }
    )


class Indexing(IntEnum):
    """Where an element's index comes from."""

    NONE = 0
    EACH_ELEMENT = 1
    """The index tensor has the shape of the tile."""
    EACH_COLUMN = 2
    """The index tensor runs along the last axis."""
    EACH_ROW = 3
    """The index tensor runs along an outer axis, so a whole row shares one index."""


def axis_layout(config: Config) -> data.StructLayout:
    return data.StructLayout(
        {
            "last": buffer.address_bits(config),  # the size, less one
            "single": 1,  # the size is 1
            "active": count_bits(config),  # positions before `end_offset`, at most the size
            "stride": config.address_bits,  # in bytes; 0 on the indexed axis
            "indexed": 1,
        }
    )


def address_rules(config: Config) -> data.StructLayout:
    """How a command turns an index into a checked GM address."""
    return data.StructLayout(
        {
            "size": 2,
            "index_size": 2,
            "index_signed": 1,
            "indexing": Indexing,
            "check_index": 1,
            "wrap_negative": 1,
            "boundary": MAX_BOUNDARY.bit_length(),
            "index_stride": config.address_bits,
            "column_stride": config.address_bits,
            "allocation_start": config.address_bits,
            "allocation_end": config.address_bits,  # rounded down to a whole element
        }
    )


def tile_layout(config: Config) -> data.StructLayout:
    """The UB side of a memory op."""
    return data.StructLayout(
        {
            "address": buffer.address_bits(config),
            "extent": buffer.address_bits(config),  # the offset of the last element
            "is_scalar": 1,  # the writer stores `scalar` and reads no tile
            "scalar": 64,  # or the reader's `other`; repeated to fill the word
            "reduce": Reduce,  # NONE unless the op uses it
            "dtype": DType,  # means nothing without `reduce`
        }
    )


def memory_job(config: Config) -> data.StructLayout:
    """A well-formed reader or writer command whose operands lie in the buffer. It is not empty."""
    return data.StructLayout(
        {
            "base": config.address_bits,  # of the tile's first element, but for its index
            "axes": data.ArrayLayout(axis_layout(config), MAX_RANK),  # the last axis first
            "contiguous": 1,  # each row is one run of bytes in GM
            "direct": 1,  # a load for the loader: one run in the allocation, from a word's start
            "expire": 1,  # the read cache must start empty
            "index": buffer.address_bits(config),
            "rules": address_rules(config),
            "tile": tile_layout(config),
        }
    )
