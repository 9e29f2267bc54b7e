"""Triton's types, and its rules for mixing them."""

from dataclasses import dataclass
from typing import Any

from veclane.isa.types import DType, Family

from ..lowering.layout import Shape
from ..lowering.trace import refuse
from ..lowering.values import fits, limits

_SHORT_NAMES = {"float": "fp", "bfloat": "bf"}


class _Kind:
    """The questions that a kernel asks of a type, such as ``is_fp16()``."""

    @property
    def scalar(self) -> Any:
        return self

    def is_ptr(self) -> bool:
        return isinstance(self, pointer_type)

    def is_block(self) -> bool:
        return isinstance(self, block_type)

    def __getattr__(self, name: str) -> Any:
        if name.removeprefix("is_") not in _QUESTIONS or not name.startswith("is_"):
            raise AttributeError(f"a {type(self).__name__} has no attribute {name!r}")
        return lambda: self in _QUESTIONS[name.removeprefix("is_")]


@dataclass(frozen=True, repr=False)
class dtype(_Kind):
    """An element type. One that the lane lacks can be named, but not used."""

    name: str
    primitive_bitwidth: int
    _lane: DType | None

    @property
    def lane(self) -> DType:
        if self._lane is None:
            refuse(f"the type {self.name} is not supported: the lane has no 8-bit floats")
        return self._lane

    @property
    def value(self) -> "dtype":
        """As a ``constexpr``."""
        return self

    @property
    def int_bitwidth(self) -> int:
        return self.primitive_bitwidth

    @property
    def itemsize(self) -> int:
        return self.primitive_bitwidth // 8

    def get_int_min_value(self) -> int:
        return limits(self.lane)[0]

    def get_int_max_value(self) -> int:
        return limits(self.lane)[1]

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True, repr=False)
class pointer_type(_Kind):
    element_ty: dtype

    def __repr__(self) -> str:
        return f"pointer<{self.element_ty}>"


@dataclass(frozen=True)
class block_type(_Kind):
    element_ty: dtype | pointer_type
    shape: Shape

    @property
    def scalar(self) -> dtype | pointer_type:
        return self.element_ty


def _named(lane: DType) -> dtype:
    if lane is DType.BOOL:
        return dtype("int1", 1, lane)
    family = lane.name.lower().rstrip("0123456789")
    bits = 8 * lane.itemsize
    return dtype(f"{_SHORT_NAMES.get(family, family)}{bits}", bits, lane)


OF_LANE = {lane: _named(lane) for lane in DType}

int1 = OF_LANE[DType.BOOL]
int8, int16, int32, int64 = (OF_LANE[t] for t in DType if t.family is Family.SIGNED)
uint8, uint16, uint32, uint64 = (OF_LANE[t] for t in DType if t.family is Family.UNSIGNED)
float16, float32, float64 = (OF_LANE[t] for t in DType if t.family is Family.FLOAT)
bfloat16 = OF_LANE[DType.BFLOAT16]
_FLOAT8 = tuple(dtype(f"fp8{kind}", 8, None) for kind in ("e4nv", "e4b8", "e4b15", "e5", "e5b16"))
float8e4nv, float8e4b8, float8e4b15, float8e5, float8e5b16 = _FLOAT8

_SIGNED, _UNSIGNED = (int8, int16, int32, int64), (int1, uint8, uint16, uint32, uint64)
_FLOATS = float16, bfloat16, float32, float64
_QUESTIONS = {each.name: (each,) for each in (*OF_LANE.values(), *_FLOAT8)} | {
    "bool": (int1,),
    "int": _SIGNED + _UNSIGNED,
    "int_signed": _SIGNED,
    "int_unsigned": _UNSIGNED,
    "floating": _FLOATS + _FLOAT8,
    "standard_floating": _FLOATS,
    "fp8": _FLOAT8,
}


def type_of_number(number: bool | float) -> DType:
    if isinstance(number, bool):
        return DType.BOOL
    if isinstance(number, float):
        return DType.FLOAT32
    for candidate in DType.INT32, DType.UINT32, DType.INT64, DType.UINT64:
        if fits((number, number), candidate):
            return candidate
    raise OverflowError(f"the integer {number} does not fit 64 bits")


def kind(lane: DType) -> int:
    """Bool, integer or float. A Python number promotes a tensor only to a higher kind."""
    return 2 if lane.is_float else int(lane.is_integer)


def promoted(a: DType, b: DType) -> DType:
    if a is b:
        return a
    for wide in DType.FLOAT64, DType.FLOAT32, DType.FLOAT16:
        if wide in (a, b):
            return wide
    if DType.BFLOAT16 in (a, b):
        return DType.FLOAT32
    # As in C: the wider one, and of two as wide the unsigned one.
    return max(a, b, key=lambda t: (t is not DType.BOOL, t.itemsize, t.family is Family.UNSIGNED))
