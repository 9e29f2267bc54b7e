"""Whole-array jobs of ordinary shapes, none of which may fall far below the lane's rates.

The search is slow. To see each job's cycles beside its limit:

    pytest tests/rtl/test_cliffs.py -m slow -s
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pytest

from veclane import ops
from veclane.sim import Config, Memory

CONFIG, LATENCY = Config(), Memory().latency
VIEWS = {
    "dense": lambda k, shape, make: k.gm(make(shape)),
    "offset": lambda k, shape, make: k.gm(make((*shape[:-1], shape[-1] + 1)))[..., 1:],
    "strided": lambda k, shape, make: k.gm(make((*shape[:-1], 2 * shape[-1])))[..., ::2],
    "reversed": lambda k, shape, make: k.gm(make(shape))[::-1],
    "transposed": lambda k, shape, make: k.gm(make(shape[::-1])).T,
}


class Job:
    """Makes a call on random operands, and notes the elements that it has to move."""

    def __init__(self, k):
        self.k, self.rng = k, np.random.default_rng(0)
        self.reads, self.writes, self.trips, self.computed_bytes = [], [], 2, 0

    def take(self, dtype, shape, count, axis=0, index="i4", view="dense", index_view="dense"):
        a = self._data(dtype, shape, view)
        indices, values = self._indices(shape[axis], count, index, index_view)
        self.reads.append(Elements.of(a).pick(np.take, values, axis))
        self.writes.append(Elements.of(ops.take(self.k, a, indices, axis)))

    def take_along_axis(self, dtype, shape, count, axis, index="i4", view="dense"):
        a = self._data(dtype, shape, view)
        indices, values = self._indices(shape[axis], count, index)
        self.reads.append(Elements.of(a).pick(np.take_along_axis, values, axis))
        self.writes.append(Elements.of(ops.take_along_axis(self.k, a, indices, axis)))

    def index_copy(self, dtype, shape, count, axis=0, index="i4", view="dense", **options):
        a = self._data(dtype, shape, view)
        indices, values = self._indices(shape[axis], count, index)
        source = self._written(Elements.of(a).pick(np.take, values, axis), dtype, **options)
        ops.index_copy(self.k, a, indices, source, axis, reduce=options.get("reduce"))

    def put_along_axis(self, dtype, shape, count, axis, index="i4", view="dense", **options):
        a = self._data(dtype, shape, view)
        indices, values = self._indices(shape[axis], count, index)
        places = Elements.of(a).pick(np.take_along_axis, values, axis)
        source = self._written(places, dtype, **options)
        ops.put_along_axis(self.k, a, indices, source, axis, reduce=options.get("reduce"))

    def compare(self, dtype, shape, other=None, view="dense"):
        b = 1 if other is None else self._input(dtype, other)
        self._computed(ops.compare(self.k, self._input(dtype, shape, view), b, "LT"), dtype)

    def where(self, dtype, shape, cond, other=None, view="dense"):
        a, b = self._input(dtype, shape, view), 1 if other is None else self._input(dtype, other)
        self._computed(ops.where(self.k, self._input(bool, cond), a, b), dtype)

    def elementwise(self, dtype, shape, other=None, view="dense"):
        a, b = self._input(dtype, shape, view), 1 if other is None else self._input(dtype, other)
        self._computed(ops.elementwise(self.k, "add", a, b), dtype)

    def cast(self, dtype, shape, to, view="dense"):
        self._computed(ops.cast(self.k, self._input(dtype, shape, view), to), dtype)

    def compress(self, dtype, shape, view="dense"):
        packed, _ = ops.compress(self.k, self._input(dtype, shape, view), self._input(bool, shape))
        # Where an element goes depends on the mask, so each needs a lane.
        self.writes.append(Elements.of(packed[::-1]))

    def aggregate(self, dtype, shape, count, bags, weighted=False, drop=False):
        table, out = self._data(dtype, shape), self._data(dtype, (bags, *shape[1:]))
        rows, row_values = self._indices(bags, count)
        columns, column_values = self._indices(shape[0], count)
        weights = self._input(dtype, count) if weighted else None
        ops.aggregate(self.k, out, rows, table, columns, weights=weights, drop=drop)
        self.reads.append(Elements.of(table).pick(np.take, column_values, 0))
        self._written(Elements.of(out).pick(np.take, row_values, 0), dtype, None, "add")
        self.computed_bytes = rows.size * table[0].nbytes

    def limit(self):
        """Each direction needs a cycle for each bus word, and a lane for each contiguous run.

        Arithmetic needs one pass over its operands. The memory's latency counts once for each
        transfer that has to wait for another.
        """
        words = [sum(each.words for each in side) for side in (self.reads, self.writes)]
        runs = [sum(each.runs for each in side) for side in (self.reads, self.writes)]
        vector = self.computed_bytes // CONFIG.width
        return max(*words, max(runs) // CONFIG.lanes, vector) + self.trips * LATENCY

    def _data(self, dtype, shape, view="dense"):
        return VIEWS[view](self.k, shape, lambda s: self.rng.integers(2, size=s).astype(dtype))

    def _input(self, dtype, shape, view="dense"):
        self.reads.append(Elements.of(tensor := self._data(dtype, shape, view)))
        return tensor

    def _indices(self, length, shape, dtype="i4", view="dense"):
        """As a tensor and as an array."""
        pool = self.rng.integers(length, size=2 * np.prod(shape)).astype(dtype)
        tensor = VIEWS[view](self.k, shape, lambda s: np.resize(pool, s))
        self.reads.append(elements := Elements.of(tensor))
        self.trips = 3
        return tensor, pool[(elements.addresses - tensor.allocation.start) // pool.itemsize]

    def _computed(self, result, dtype):
        self.writes.append(Elements.of(result))
        self.computed_bytes = result.size * np.dtype(dtype).itemsize

    def _written(self, places, dtype, values="dense", reduce=None):
        self.writes.append(places)
        if reduce:
            self.reads.append(replace(places, addresses=np.unique(places.addresses)))
        return self._input(dtype, places.addresses.shape, values) if values else 1


@dataclass
class Elements:
    addresses: np.ndarray
    itemsize: int

    @staticmethod
    def of(tensor):
        axes = np.indices(tensor.shape, sparse=True)
        offsets = sum(axis * stride for axis, stride in zip(axes, tensor.strides, strict=True))
        return Elements(tensor.address + offsets * tensor.dtype.itemsize, tensor.dtype.itemsize)

    def pick(self, function, *arguments):
        return replace(self, addresses=function(self.addresses, *arguments))

    @property
    def words(self):
        return len(np.unique(self.addresses // CONFIG.bus_bytes))

    @property
    def runs(self):
        return 1 + np.count_nonzero(np.diff(self.addresses.ravel()) != self.itemsize)


@pytest.mark.parametrize(
    ("call", "most"),
    [
        (lambda job: job.take("u1", (64, 4), (8192,)), 2000),
        (lambda job: job.take("f4", (64, 2), (8192,)), 3200),
        (lambda job: job.take("f4", (256,), (32768,), index="i8"), 11_000),
        (lambda job: [job.take("f4", (1000, 16), (32,)) for _ in range(26)], 4500),
        (lambda job: job.compare("f4", (64, 1024), (64, 1)), 12_500),
    ],
    ids=["rows of 4 bytes", "rows of 8 bytes", "int64 indices", "26 small calls", "a column"],
)
def test_promised_cycles(default, call, most):
    call(job := Job(default.kernel()))
    cycles = default.run(job.k).cycles
    print(f"{cycles:,} cycles")
    assert cycles <= most


def test_one_half_of_a_tensor_into_the_other(default):
    k, order = default.kernel(), np.random.default_rng(0).integers(4096, size=4096, dtype=np.int32)
    a = k.gm(np.arange(8192 * 16, dtype=np.float32).reshape(-1, 16))
    ops.index_copy(k, a[:4096], k.gm(order), a[4096:])
    cycles = default.run(k).cycles
    print(f"{cycles:,} cycles")
    assert cycles <= 10_500


def test_small_independent_compares(default):
    k = default.kernel()
    for number in range(200):
        k.compares(k.ub(np.arange(64, dtype=np.float32)), number, "LT")
    cycles = default.run(k).cycles
    print(f"{cycles:,} cycles")
    assert cycles <= 2400


def jobs():
    """Each is the name of a method of `Job`, its arguments, and its options."""
    odd_views = [view for view in VIEWS if view != "dense"]
    lengths = {"u1": (1, 3, 5, 12), "f2": (2, 3, 8, 17), "f4": (3, 5), "f8": (1, 3)}
    rows = [(dtype, row) for dtype in lengths for row in lengths[dtype]]
    for op in "take", "index_copy":
        for (dtype, row), length in product(rows, (64, 50_000)):
            yield op, (dtype, (length, row), (4096 if length == 64 else 1024,)), {}
        for dtype, view in product(("u1", "f4"), odd_views):
            yield op, (dtype, (256, 48), (512,)), {"view": view}
        for index in "u1", "i2", "i8":
            yield op, ("f2", (200,), (8192,)), {"index": index}
        for dtype, shape, count in (
            ("u1", (4096, 4), 3),
            ("f4", (1024, 64), 2),
            ("f2", (64, 99), 150),
        ):
            yield op, (dtype, shape, (count,), 1), {}
        yield op, ("f4", (8, 100, 4, 2), (16, 8), 1), {}
        yield op, ("f4", (4, 9000), (3,)), {}
        yield op, ("f4", (1000,), (100,)), {}
    for view in odd_views:
        yield "take", ("f4", (256,), (2048, 3)), {"index_view": view}
        yield "index_copy", ("f4", (256, 8), (1024,)), {"values": view}
    yield "take", ("f4", (256,), (16, 2048)), {"index_view": "transposed"}
    yield "index_copy", ("f4", (256,), (8192,)), {"values": None}
    yield "index_copy", ("f4", (4096, 40), (512,)), {"values": None}

    for op in "take_along_axis", "put_along_axis":
        for dtype, index in ("f4", "i4"), ("f2", "i8"), ("u1", "u1"):
            yield op, (dtype, (2048, 3), (2048, 3), 1, index), {}
            yield op, (dtype, (1024, 10), (1024, 1), 1, index), {}
            yield op, (dtype, (64, 128), (64, 128), 1, index), {}
            yield op, (dtype, (128, 256), (128, 256), 0, index), {}
            yield op, (dtype, (8, 100, 64), (8, 32, 1), 1, index), {}
            yield op, (dtype, (128, 20, 33), (128, 2, 1), 1, index), {}
        yield op, ("f4", (64, 128), (64, 128), 1), {"view": "transposed"}

    for op, dtype in product(("compare", "elementwise"), ("u1", "f4")):
        size = 65536 // np.dtype(dtype).itemsize
        for row in 3, 32, 1000:
            shape = (size // row, row)
            yield op, (dtype, shape, (shape[0], 1)), {}
            yield op, (dtype, shape, (row,)), {}
            yield op, (dtype, shape), {"view": "offset"}
            yield op, (dtype, shape), {"view": "transposed"}
        yield op, (dtype, (size,), (size,)), {"view": "strided"}
        yield op, (dtype, (size,), (1,)), {}
        yield op, (dtype, (128, 1), (size // 128,)), {}
        yield op, (dtype, (4, 16, 8, size // 512), (16, 1, 1)), {}
    for dtype, cond in product(("u1", "f2", "f8"), ((128, 128), (128, 1), (128,))):
        yield "where", (dtype, (128, 128), cond, (128, 128)), {}
    yield "where", ("f4", (8, 4096), (8, 4096)), {"view": "transposed"}
    for dtype, to in ("u1", "f4"), ("f4", "f2"), ("i8", "i1"), ("i1", "i8"):
        yield "cast", (dtype, (16384,), to), {}
        yield "cast", (dtype, (4096, 3), to), {"view": "transposed"}
    for dtype, view in product(("u1", "f4", "f8"), ("dense", "strided")):
        yield "compress", (dtype, (16384,), view), {}

    for dtype, row, length in product(("f2", "f4", "i4"), (1, 3, 32), (256, 50_000)):
        count = (1024 if row == 32 or length > 256 else 4096,)
        yield "index_copy", (dtype, (length, row), count), {"reduce": "add"}
        if dtype != "i4":
            yield "aggregate", (dtype, (length, row), count, 256), {}
            yield "aggregate", (dtype, (length, row), count, 256), {"weighted": True, "drop": True}
    yield "put_along_axis", ("f4", (64, 128), (64, 128), 1), {"reduce": "max"}
    yield "put_along_axis", ("f4", (128, 64), (128, 64), 0), {"reduce": "add"}


def describe(job):
    op, arguments, options = job
    return " ".join([op, *map(str, arguments), *(f"{k}={v}" for k, v in options.items())])


@pytest.mark.slow
@pytest.mark.parametrize("case", list(jobs()), ids=describe)
def test_near_the_limit(default, case):
    op, arguments, options = case
    getattr(job := Job(default.kernel()), op)(*arguments, **options)
    cycles, limit = default.run(job.k).cycles, job.limit()
    print(f" {cycles / limit:4.1f} = {cycles:6} / {limit:5}  {describe(case)}")
    assert cycles <= 3 * limit
