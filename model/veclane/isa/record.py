"""Fixed-size records of bit fields, from which the encoder and the RTL's layouts derive."""

from dataclasses import dataclass, field, fields
from enum import IntEnum
from functools import cache, cached_property
from typing import Any, Self

WORD_BITS = 64
RECORD_WORDS = 4
RECORD_BYTES = RECORD_WORDS * WORD_BITS // 8


@dataclass(frozen=True)
class BitField:
    """Where one value sits in a record."""

    word: int
    low: int
    width: int
    doc: str
    signed: bool
    enum: type[IntEnum] | None

    @cached_property
    def offset(self) -> int:
        return self.word * WORD_BITS + self.low

    @cached_property
    def ones(self) -> int:
        return (1 << self.width) - 1


def bits(
    word: int, low: int, width: int, doc: str, *, default: int = 0, signed: bool = False
) -> Any:
    """Declare a field of a `Record`. A default that is an enum member gives the field its type."""
    enum = type(default) if isinstance(default, IntEnum) else None
    return field(default=default, metadata={"bits": BitField(word, low, width, doc, signed, enum)})


@dataclass(frozen=True)
class Record:
    """Four words of bit fields. Bits that no field uses are reserved, and must be 0."""

    @classmethod
    @cache
    def layout(cls) -> dict[str, BitField]:
        return {member.name: member.metadata["bits"] for member in fields(cls)}

    @classmethod
    @cache
    def reserved(cls) -> int:
        used = sum(place.ones << place.offset for place in cls.layout().values())
        return ~used & ((1 << RECORD_WORDS * WORD_BITS) - 1)

    def encode(self) -> bytes:
        packed = 0
        for name, place in self.layout().items():
            value = int(getattr(self, name))
            least = -(1 << place.width - 1) if place.signed else 0
            if not least <= value <= least + place.ones:
                raise ValueError(f"{name}={value} does not fit a command's {place.width} bits")
            packed |= (value & place.ones) << place.offset
        return packed.to_bytes(RECORD_BYTES, "little")

    @classmethod
    def decode(cls, data: bytes) -> Self:
        packed = int.from_bytes(data, "little")
        if packed & cls.reserved():
            raise ValueError(f"a reserved bit is set in a command's {cls.__name__}")
        values = {}
        for name, place in cls.layout().items():
            value = packed >> place.offset & place.ones
            if place.signed and value >> place.width - 1:
                value -= 1 << place.width
            values[name] = place.enum(value) if place.enum else value
        return cls(**values)
