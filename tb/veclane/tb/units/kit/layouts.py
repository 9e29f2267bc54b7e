"""Between Python values and the bits of an Amaranth shape, as text with the highest bit first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from amaranth import Shape
from amaranth.hdl import ShapeLike
from amaranth.lib.data import Layout


class Codec:
    """Packs and unpacks one shape. Errors call it by its ``name``."""

    def __init__(self, shape: ShapeLike, name: str) -> None:
        self.name, self.width = name, Shape.cast(shape).width
        self.fields: dict[Any, tuple[slice, Codec]] = {}
        for key, field in shape if isinstance(shape, Layout) else ():
            codec, stop = Codec(field.shape, f"{name}.{key}"), self.width - field.offset
            self.fields[key] = slice(stop - codec.width, stop), codec

    def pack(self, value: Any) -> str:
        """The bits of a number, a dict of fields or a list of elements. What is left out is X."""
        if isinstance(value, str):
            return value
        if isinstance(value, Mapping | Sequence):
            bits = ["X"] * self.width
            for key, part in _parts(value):
                place, codec = self.fields[key]
                bits[place] = codec.pack(part)
            return "".join(bits)
        if not 0 <= value < 1 << self.width:
            raise ValueError(f"{value} does not fit the {self.width} bits of {self.name}")
        return f"{int(value):0{self.width}b}" if self.width else ""

    def unpack(self, bits: str) -> Any:
        """The `Fields` of a layout, or else an unsigned number, which must have no X."""
        if self.fields:
            return Fields(self, bits)
        try:
            return int(bits or "0", 2)
        except ValueError:
            raise AssertionError(f"{self.name} is unknown: {bits}") from None


class Fields:
    """A struct or an array, as in ``job.axes[0].stride``. Only what is read must be free of X."""

    def __init__(self, codec: Codec, bits: str) -> None:
        self._codec, self._bits = codec, bits

    def __getitem__(self, key: str | int) -> Any:
        place, codec = self._codec.fields[key]
        return codec.unpack(self._bits[place])

    def __getattr__(self, name: str) -> Any:
        if name not in self._codec.fields:
            raise AttributeError(f"{self._codec.name} has no field {name!r}")
        return self[name]

    def __iter__(self) -> Iterator[Any]:
        return (self[key] for key in self._codec.fields)

    def __repr__(self) -> str:
        return f"<{self._codec.name}>"

    def text(self, key: str | int) -> str:
        """The bits of a field, which may be X."""
        return self._bits[self._codec.fields[key][0]]

    def check(self, expected: Mapping[str, Any] | Sequence[Any], context: object = "") -> None:
        """Assert the fields that ``expected`` gives, at any depth, and ignore the others."""
        for key, part in _parts(expected):
            if isinstance(found := self[key], Fields):
                found.check(part, context)
            elif found != part:
                name = f"{self._codec.name}.{key}"
                raise AssertionError(f"{name} is {found:#x}, not {int(part):#x} {context}".strip())


def _parts(value: Mapping[Any, Any] | Sequence[Any]) -> Iterable[tuple[Any, Any]]:
    return value.items() if isinstance(value, Mapping) else enumerate(value)
