"""A netlist as clusters of cells and the nets between them, small enough to place many times."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from .netlist import Json

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]

#: LUTs and flip-flops that a cell takes.
_SIZES = {"LUT4": 1, "TRELLIS_FF": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6}
#: A clock or a reset goes everywhere, and says nothing about where a cell belongs.
_MOST_PINS = 1000
#: Only a net this small ties its cells into a cluster.
_MOST_TYING_PINS = 12
_ROUNDS = 2


@dataclass(frozen=True)
class Graph:
    cluster_of: Numbers
    """For each cell, in the netlist's order."""
    sizes: Floats
    """Of each cluster."""
    nets: sparse.csr_array
    """A row for each net and a column for each cluster. Parallel nets share a row."""
    wires: Floats
    """How many nets each row stands for."""


def cluster(cells: Json, alone: NDArray[np.bool_]) -> Graph:
    """Join each cell to its closest neighbour, and then each cluster, but for those ``alone``."""
    nets = _incidence(cells)
    sizes = np.array([_SIZES.get(cell["type"], 0) for cell in cells.values()], float)
    cluster_of = np.arange(len(cells))
    for _ in range(_ROUNDS):
        labels = _closest_groups(nets, sizes, alone)
        members = sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))
        nets = sparse.csr_array(nets @ members > 0, dtype=float)
        nets = nets[nets.sum(axis=1) > 1]
        sizes, alone, cluster_of = sizes @ members, alone @ members > 0, labels[cluster_of]
    fingerprints = nets @ np.random.default_rng(0).integers(1 << 40, size=len(sizes))
    _, first, wires = np.unique(fingerprints, return_index=True, return_counts=True)
    return Graph(cluster_of, sizes, nets[first], wires.astype(float))


def _incidence(cells: Json) -> sparse.csr_array:
    nets: dict[int, set[int]] = defaultdict(set)
    for number, cell in enumerate(cells.values()):
        for bits in cell["connections"].values():
            for bit in bits:
                if isinstance(bit, int):
                    nets[bit].add(number)
    kept = [net for net in nets.values() if 1 < len(net) <= _MOST_PINS]
    pins = np.array([(n, cell) for n, net in enumerate(kept) for cell in net], np.intp)
    return sparse.csr_array((np.ones(len(pins)), pins.reshape(-1, 2).T), (len(kept), len(cells)))


def _closest_groups(nets: sparse.csr_array, sizes: Floats, alone: NDArray[np.bool_]) -> Numbers:
    """A label for each cell, which it shares with the neighbour that it is most tied to."""
    tying = nets[nets.sum(axis=1) <= _MOST_TYING_PINS]
    ties = sparse.coo_array(tying.T @ sparse.diags_array(1 / (tying.sum(axis=1) - 1)) @ tying)
    one, other = ties.coords
    allowed = (one != other) & ~alone[one] & ~alone[other]
    # Small pairs come first, which keeps the clusters alike in size. The sine breaks ties.
    strength = ties.data / (sizes[one] + sizes[other] + 1) * (1 + np.sin(1.0 * one * other) / 1000)
    shape, tied = (len(sizes), len(sizes)), np.unique(one[allowed])
    strengths = sparse.csr_array((strength[allowed], (one[allowed], other[allowed])), shape)
    closest = np.asarray(strengths.argmax(axis=1))[tied]
    pairs = sparse.csr_array((np.ones(len(tied)), (tied, closest)), shape)
    return csgraph.connected_components(pairs, directed=False)[1]
