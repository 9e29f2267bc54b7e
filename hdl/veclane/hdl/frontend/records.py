"""The command encoding as Amaranth layouts."""

from amaranth import Const, Value, signed, unsigned
from amaranth.lib import data

from veclane.isa.record import RECORD_BYTES, Record

from .upsizer import beat_layout

RECORD_BITS = 8 * RECORD_BYTES
PACKET_RECORD = beat_layout(RECORD_BITS)


def layout_of(record: type[Record]) -> data.FlexibleLayout:
    """The record's fields as plain bits: a code may be one that its enum does not have."""
    fields: dict[int | str, data.Field] = {
        name: data.Field((signed if place.signed else unsigned)(place.width), place.offset)
        for name, place in record.layout().items()
    }
    return data.FlexibleLayout(RECORD_BITS, fields)


def has_reserved_bit(record: type[Record], bits: Value) -> Value:
    return (bits & Const(record.reserved(), RECORD_BITS)).any()


def has_unknown_code(record: type[Record], view: data.View) -> Value:
    unknown = Const(0)
    for name, place in record.layout().items():
        if place.enum:
            unknown |= ~view[name].matches(*(int(code) for code in place.enum))
    return unknown
