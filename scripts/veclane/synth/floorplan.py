"""Choosing a site for each block RAM and multiplier, before nextpnr places the logic.

Left alone, nextpnr finds their sites last, by a random search, when the logic can no longer follow.
Here the whole netlist is placed roughly: nets pull cells together, and crowded tiles push them
apart, like electric charges. The RAMs and multipliers are drawn ever harder to sites of their own.
Of several such placements, the one that crowds the wires least gives the sites.
"""

import json
import re
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage, optimize, sparse, spatial

from .graph import Floats, Graph, Numbers, cluster
from .netlist import Json

_TILE_GRID = "share/trellis/database/ECP5/LFE5U-85F/tilegrid.json"
_SITE_NAMES = {"DP16KD": "EBR", "PDPW16KD": "EBR", "MULT18X18D": "MULT18_"}
#: Columns and rows of tiles.
_DIE = np.array([126, 96])
#: LUTs and flip-flops that a tile should hold, of its 16, and wires that may cross it each way.
_TILE_ROOM, _TILE_WIRES = 10, 35
#: A placement is tried for each so many clusters. A small design routes whatever its sites.
_CLUSTERS_A_TRY = 400
_STEPS = 1500
#: Crowding counts for little at first, so that the blocks sort themselves out before they spread.
_FIRST_PUSH, _LAST_PUSH = 1e-5, 2e-2


class _Sites(NamedTuple):
    """The cells of one kind, by the numbers of their clusters, and the sites that they may have."""

    cells: Numbers
    names: list[str]
    places: Floats

    def nearest(self, places: Floats) -> Numbers:
        """A site for each cell, with the least movement in all."""
        costs = spatial.distance.cdist(places[self.cells], self.places, "sqeuclidean")
        return optimize.linear_sum_assignment(costs)[1]


def choose_sites(cells: Json, database: str) -> dict[str, str]:
    """nextpnr's name of a site for each RAM and multiplier. ``database`` is nextpnr's package."""
    kinds = np.array([_SITE_NAMES.get(cell["type"], "") for cell in cells.values()])
    if not (is_hard := kinds != "").any():
        return {}
    graph, names = cluster(cells, alone=is_hard), np.array(list(cells), object)
    groups = {
        kind: _Sites(graph.cluster_of[kinds == kind], *_sites(database, kind))
        for kind in np.unique(kinds[is_hard])
    }
    seeds = range(1 + len(graph.sizes) // _CLUSTERS_A_TRY)
    tries = (_place(graph, list(groups.values()), seed) for seed in seeds)
    places = min(tries, key=lambda places: _congestion(graph, places))
    return {
        name: group.names[site]
        for kind, group in groups.items()
        for name, site in zip(names[kinds == kind], group.nearest(places), strict=True)
    }


def _sites(database: str, prefix: str) -> tuple[list[str], Floats]:
    places = {}
    for tile, facts in json.loads(files(database).joinpath(_TILE_GRID).read_bytes()).items():
        for site in facts["sites"]:
            if site["name"].startswith(prefix):
                x, y = int(site["pos_col"]), int(re.findall(r"R(\d+)C", tile)[0])
                places[f"X{x}/Y{y}/{site['name']}"] = x, y
    return list(places), np.array(list(places.values()), float)


def _place(graph: Graph, groups: list[_Sites], seed: int) -> Floats:
    fan = np.diff(graph.nets.indptr)
    cell_of, net_of = graph.nets.indices, np.repeat(np.arange(len(fan)), fan)
    centres = sparse.diags_array(1 / fan) @ graph.nets
    pins, count = np.arange(len(cell_of)), len(graph.sizes)
    pull = (graph.wires / np.sqrt(fan))[net_of]
    pulls = sparse.csr_array((pull, (cell_of, pins)), (count, len(pins)))
    weights = np.maximum(pulls.sum(axis=1), 1)[:, np.newaxis]

    places = _DIE / 2 + np.random.default_rng(seed).normal(size=(count, 2))
    speeds = np.zeros_like(places)
    for progress in np.linspace(0, 1, _STEPS):
        gaps = (centres @ places).take(net_of, axis=0) - places.take(cell_of, axis=0)
        push = _FIRST_PUSH * (_LAST_PUSH / _FIRST_PUSH) ** progress
        forces = pulls @ (gaps / (np.abs(gaps) + 2)) + push * _crowding(places, graph.sizes)
        speeds = 0.98 * speeds + np.clip(forces / weights, -1, 1)
        for group in groups if progress > 0.3 else ():
            homes = group.places[group.nearest(places)]
            speeds[group.cells] += progress**8 * (homes - places[group.cells])
        places = np.clip(places + speeds, 0, _DIE - 1)
    return places


def _crowding(places: Floats, sizes: Floats) -> Floats:
    """The push on each cluster from the overfull tiles: the field of their excess, as a charge."""
    tiles = np.ravel_multi_index(tuple(places.round().astype(int).T), tuple(_DIE))
    load = ndimage.gaussian_filter(np.bincount(tiles, sizes, _DIE.prod()).reshape(_DIE), 1.5)
    across, down = (np.pi * np.arange(length) / length for length in _DIE)
    stiffness = np.maximum(np.add.outer(across**2, down**2), 1e-9)
    spectrum = np.asarray(fft.dctn(np.maximum(load - _TILE_ROOM, 0))) / stiffness
    spectrum[0, 0] = 0
    field = -np.moveaxis(np.array(np.gradient(np.asarray(fft.idctn(spectrum)))), 0, -1)
    return field.reshape(-1, 2).take(tiles, axis=0) * sizes[:, np.newaxis]


def _congestion(graph: Graph, places: Floats) -> float:
    """How far the wires overfill the tiles, if each net is spread over its bounding box."""
    pins, starts = places.round().astype(int)[graph.nets.indices], graph.nets.indptr[:-1]
    low, high = np.minimum.reduceat(pins, starts), np.maximum.reduceat(pins, starts) + 1
    # A tree through many pins is longer than its box.
    trees = graph.wires * np.maximum(1, 0.62 * np.diff(graph.nets.indptr) ** 0.4)
    excess = 0.0
    for span in (high - low - 1).T:
        density, corners = trees * span / (high - low).prod(axis=1), np.zeros(_DIE + 1)
        for x, y, sign in (low, low, 1), (high, high, 1), (low, high, -1), (high, low, -1):
            np.add.at(corners, (x[:, 0], y[:, 1]), sign * density)
        wires = ndimage.gaussian_filter(corners.cumsum(axis=0).cumsum(axis=1), 2.5)
        excess += (np.maximum(wires - _TILE_WIRES, 0) ** 2).sum()
    return excess
