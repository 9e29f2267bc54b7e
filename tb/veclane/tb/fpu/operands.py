"""Operands, as bits, that aim at cancellation, ties, subnormals, overflow and long carries."""

from typing import Any

import ml_dtypes
import numpy as np

from veclane.isa.types import DType
from veclane.model.state import raw

from ..stimulus.rng import special_values

Generator = np.random.Generator


def pairs(rng: Generator, dtype: DType, count: int) -> tuple[np.ndarray, np.ndarray]:
    """``count`` pairs: those of the special values, as far as they fit, and random ones."""
    specials = special_values(dtype.numpy).view(raw(dtype))
    directed = np.reshape(np.meshgrid(specials, specials), (2, -1))
    a, b = _float_pairs(rng, dtype, count) if dtype.is_float else _integer_pairs(rng, dtype, count)
    both = np.array([a, b]).astype(raw(dtype))
    chosen = rng.permuted(np.arange(directed.shape[1]))[: count // 2]
    both[:, rng.choice(count, len(chosen), replace=False)] = directed[:, chosen]
    return both[0], both[1]


def _runs_of_ones(rng: Generator, width: int, count: int) -> np.ndarray:
    """Words with few changes between 0 and 1, which make ties and carries, or else noise."""
    ones = np.uint64((1 << width) - 1)
    edges = ones >> rng.integers(0, width + 1, (4, count), np.uint64)
    noise = rng.integers(0, ones, count, np.uint64, endpoint=True)
    runs = edges[0] ^ edges[1]
    single = edges[0] ^ edges[0] >> 1
    kinds = [noise, noise & ~edges[0], noise & edges[0], runs, runs ^ edges[2] ^ edges[3], single]
    return _any_of(rng, kinds) ^ _any_of(rng, [np.zeros(count, np.uint64)] * 3 + [ones])


def _integer_pairs(rng: Generator, dtype: DType, count: int) -> tuple[np.ndarray, np.ndarray]:
    a, b = (_runs_of_ones(rng, 8 * dtype.itemsize, count) for _ in range(2))
    return a, _any_of(rng, [b, a ^ b, -a + b % 3])


def _float_pairs(rng: Generator, dtype: DType, count: int) -> tuple[np.ndarray, np.ndarray]:
    info = ml_dtypes.finfo(dtype.numpy)
    top, bias = (1 << info.nexp) - 1, info.maxexp - 1

    def near(exponent: Any, reach: int) -> np.ndarray:
        return np.clip(exponent + rng.integers(-reach, reach + 1, count), 0, top)

    def float_with(exponent: np.ndarray, fraction: np.ndarray) -> np.ndarray:
        sign = rng.integers(0, 2, count, np.uint64) << info.bits - 1
        return sign | exponent.astype(np.uint64) << info.nmant | fraction % (1 << info.nmant)

    anywhere, digits = near(bias, bias + 1), info.nmant + 3
    # Sums cancel or tie at like exponents. Products leave the range at opposite ones.
    first = _any_of(rng, [anywhere, anywhere, near(bias + 32, 36), near(1, 2), near(top - 2, 1)])
    sums = [near(first, 1), near(first, digits)]
    products = [near(bias - first, digits), near(top + bias - first, 2)]
    second = _any_of(rng, [near(bias, bias + 1), *sums, *products])
    a, b = (_runs_of_ones(rng, info.nmant, count) for _ in range(2))
    return float_with(first, a), float_with(second, _any_of(rng, [b, b, a ^ b, a + b % 5 - 2]))


def _any_of(rng: Generator, options: list[Any]) -> np.ndarray:
    return np.choose(rng.integers(0, len(options), len(options[0])), options)
