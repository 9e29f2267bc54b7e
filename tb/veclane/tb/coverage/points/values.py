"""Points on the data itself: what the comparator meets, and the floats that must move unchanged."""

from collections.abc import Iterator

import ml_dtypes

from veclane.isa.command import CmpMode
from veclane.isa.config import Config
from veclane.isa.types import DType, Family

from ..point import CoverPoint, codes, fires, only
from .vector import RUNNING

_COMPARATOR = "vector.compare.comparator"
#: The first element of the step gives a bit of the result.
_COMPARING = f"{_COMPARATOR}.en && vector.compare.taken_inside[0]"
_A, _B = f"{_COMPARATOR}.a", f"{_COMPARATOR}.b"


def points(config: Config) -> Iterator[CoverPoint]:
    types = codes(f"{_COMPARATOR}.dtype", DType)
    yield CoverPoint(
        "comparator.operands",
        "type, class of src0, class of src1",
        _COMPARING,
        types,
        lambda name: _classes(_A, DType[name]),
        lambda name, _: _classes(_B, DType[name]),
    )
    yield CoverPoint(
        "comparator.order",
        "type, how src0 stands to src1, mode",
        _COMPARING,
        types,
        lambda name: _orders(DType[name]),
        codes(f"{_COMPARATOR}.mode", CmpMode),
    )

    result, tile = "vector.dst__payload.data", "reader.tile__payload"
    words = {
        "select": (f"{fires('vector.dst')} && vector.select_selected", result),
        "compress": (f"{fires('vector.dst')} && {RUNNING['COMPRESS']}", result),
        "reader": (f"{fires('reader.tile')} && &{tile}.strobe", f"{tile}.data"),
        "writer": ("veclane.m_axi_wvalid && &veclane.m_axi_wstrb[3:0]", "veclane.m_axi_wdata"),
    }
    delicate = "quiet NaN", "signalling NaN", "-0", "subnormal"
    yield CoverPoint(
        "data.floats",
        "path, the float32 that its bits spell",
        "1",
        {path: when for path, (when, _) in words.items()},
        lambda path: only(_classes(words[path][1], DType.FLOAT32), *delicate),
    )


def _parts(word: str, dtype: DType) -> tuple[str, str, str]:
    """The first element of ``word``, its top bit, and its other bits."""
    top = 8 * dtype.itemsize - 1
    return f"{word}[{top}:0]", f"{word}[{top}]", f"{word}[{top - 1}:0]"


def _infinity(dtype: DType) -> tuple[str, int]:
    """The magnitude of an infinity, and the width of the fraction."""
    fraction, bits = ml_dtypes.finfo(dtype.numpy).nmant, 8 * dtype.itemsize
    return f"{bits}'d{(1 << bits - 1) - (1 << fraction)}", fraction


def _classes(word: str, dtype: DType) -> dict[str, str]:
    whole, sign, rest = _parts(word, dtype)
    if dtype is DType.BOOL:
        return {"0": f"!{whole}", "1": f"{whole} == 1", "even": f"|{whole} && !{word}[0]"}
    if not dtype.is_float:
        return {
            "zero": f"!{sign} && !{rest}",
            "all ones": f"{sign} && &{rest}",
            "top bit alone": f"{sign} && !{rest}",
            "all but the top bit": f"!{sign} && &{rest}",
        }
    infinity, fraction = _infinity(dtype)
    return {
        "quiet NaN": f"{rest} > {infinity} && {word}[{fraction - 1}]",
        "signalling NaN": f"{rest} > {infinity} && !{word}[{fraction - 1}]",
        "+inf": f"!{sign} && {rest} == {infinity}",
        "-inf": f"{sign} && {rest} == {infinity}",
        "+0": f"!{sign} && !{rest}",
        "-0": f"{sign} && !{rest}",
        "subnormal": f"|{rest} && !({rest} >> {fraction})",
        "normal": f"{rest} < {infinity} && |({rest} >> {fraction})",
    }


def _orders(dtype: DType) -> dict[str, str]:
    """Worked out from the operands, and not from the comparator's answer."""
    (a, a_sign, a_rest), (b, b_sign, b_rest) = _parts(_A, dtype), _parts(_B, dtype)
    if not dtype.is_float:
        if dtype is DType.BOOL:
            a, b = f"(|{a})", f"(|{b})"
        if dtype.family is Family.SIGNED:
            a, b = f"$signed({a})", f"$signed({b})"
        return {"less": f"{a} < {b}", "equal": f"{a} == {b}", "greater": f"{a} > {b}"}

    infinity, _ = _infinity(dtype)
    ordered = f"({a_rest} <= {infinity} && {b_rest} <= {infinity})"
    a, b = (
        f"$signed({sign} ? -{{1'b0, {rest}}} : {{1'b0, {rest}}})"
        for sign, rest in ((a_sign, a_rest), (b_sign, b_rest))
    )
    return {
        "less": f"{ordered} && {a} < {b}",
        "equal": f"{ordered} && {a} == {b} && {a_sign} == {b_sign}",
        "greater": f"{ordered} && {a} > {b}",
        "opposite zeros": f"!{a_rest} && !{b_rest} && {a_sign} != {b_sign}",
        "unordered": f"!{ordered}",
    }
