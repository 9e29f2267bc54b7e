"""Choosing a site for each block RAM and multiplier, before nextpnr places the logic.

Left alone, nextpnr finds their sites last, by a random search, when the logic can no longer follow.
Here the whole netlist is placed roughly: nets pull cells together, and crowded tiles push them
apart, like electric charges. The RAMs and multipliers are drawn ever harder to sites of their own.
"""

import json
import re
from collections import defaultdict
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, optimize, sparse, spatial

from .netlist import Json

Floats = NDArray[np.float64]

_TILE_GRID = "share/trellis/database/ECP5/LFE5U-85F/tilegrid.json"
_SITE_NAMES = {"DP16KD": "EBR", "PDPW16KD": "EBR", "MULT18X18D": "MULT18_"}
#: Columns and rows of tiles.
_DIE = np.array([126, 96])
#: LUTs and flip-flops that a cell takes, and that a tile should hold: 70% of its 16 places.
_SIZES = {"LUT4": 1, "TRELLIS_FF": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6}
_TILE_ROOM = 10
#: A clock or an enable goes everywhere, and says little about where a cell belongs.
_MOST_PINS = 64
_STEPS = 3000
#: Crowding counts for little at first, so that the blocks sort themselves out before they spread.
_FIRST_PUSH, _LAST_PUSH = 1e-6, 2e-2


class _Sites(NamedTuple):
    """The cells of one kind, by number, and the sites that they may have."""

    cells: list[int]
    names: list[str]
    places: Floats

    def nearest(self, places: Floats) -> NDArray[np.intp]:
        """A site for each cell, with the least movement in all."""
        costs = spatial.distance.cdist(places[self.cells], self.places, "sqeuclidean")
        return optimize.linear_sum_assignment(costs)[1]


def choose_sites(cells: Json, database: str) -> dict[str, str]:
    """nextpnr's name of a site for each RAM and multiplier. ``database`` is nextpnr's package."""
    kinds = [_SITE_NAMES.get(cell["type"]) for cell in cells.values()]
    groups = [
        _Sites([n for n, kind in enumerate(kinds) if kind == prefix], *_sites(database, prefix))
        for prefix in sorted(set(filter(None, kinds)))
    ]
    if not groups:
        return {}
    sizes = np.array([_SIZES.get(cell["type"], 0) for cell in cells.values()], float)
    places, names = _place(*_pins(cells), sizes, groups), list(cells)
    return {
        names[cell]: group.names[site]
        for group in groups
        for cell, site in zip(group.cells, group.nearest(places), strict=True)
    }


def _sites(database: str, prefix: str) -> tuple[list[str], Floats]:
    places = {}
    for tile, facts in json.loads(files(database).joinpath(_TILE_GRID).read_bytes()).items():
        for site in facts["sites"]:
            if site["name"].startswith(prefix):
                x, y = int(site["pos_col"]), int(re.findall(r"R(\d+)C", tile)[0])
                places[f"X{x}/Y{y}/{site['name']}"] = x, y
    return list(places), np.array(list(places.values()), float)


def _pins(cells: Json) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The cell and the net of each pin."""
    nets: dict[int, set[int]] = defaultdict(set)
    for number, cell in enumerate(cells.values()):
        for bits in cell["connections"].values():
            for bit in bits:
                if isinstance(bit, int):
                    nets[bit].add(number)
    kept = [sorted(net) for net in nets.values() if 1 < len(net) <= _MOST_PINS]
    pins = np.array([(cell, n) for n, net in enumerate(kept) for cell in net], np.intp)
    return pins.reshape(-1, 2)[:, 0], pins.reshape(-1, 2)[:, 1]


def _place(
    cell_of: NDArray[np.intp], net_of: NDArray[np.intp], sizes: Floats, groups: list[_Sites]
) -> Floats:
    pins, fan = np.arange(len(cell_of)), np.bincount(net_of)[net_of]
    centres = sparse.csr_array(
        (1 / fan, (net_of, cell_of)), (net_of.max(initial=0) + 1, len(sizes))
    )
    pulls = sparse.csr_array((fan**-0.5, (cell_of, pins)), (len(sizes), len(pins)))
    weights = np.maximum(pulls.sum(axis=1), 1)[:, np.newaxis]

    places = _DIE / 2 + np.random.default_rng(0).normal(size=(len(sizes), 2))
    speeds = np.zeros_like(places)
    for progress in np.linspace(0, 1, _STEPS):
        gaps = (centres @ places).take(net_of, axis=0) - places.take(cell_of, axis=0)
        forces = pulls @ (gaps / (np.abs(gaps) + 2))
        forces += _crowding(places, sizes) * _FIRST_PUSH * (_LAST_PUSH / _FIRST_PUSH) ** progress
        speeds = 0.98 * speeds + np.clip(forces / weights, -1, 1)
        for group in groups:
            homes = group.places[group.nearest(places)]
            speeds[group.cells] += progress**3 * (homes - places[group.cells])
        places = np.clip(places + speeds, 0, _DIE - 1)
    return places


def _crowding(places: Floats, sizes: Floats) -> Floats:
    """The push on each cell from the overfull tiles: the field of their excess, as a charge."""
    tiles = np.ravel_multi_index(tuple(places.round().astype(int).T), tuple(_DIE))
    excess = np.bincount(tiles, sizes, _DIE.prod()).reshape(_DIE) - _TILE_ROOM
    across, down = (np.pi * np.arange(length) / length for length in _DIE)
    stiffness = np.maximum(np.add.outer(across**2, down**2), 1e-9)
    spectrum = np.asarray(fft.dctn(np.maximum(excess, 0))) / stiffness
    spectrum[0, 0] = 0
    field = -np.moveaxis(np.array(np.gradient(np.asarray(fft.idctn(spectrum)))), 0, -1)
    return field.reshape(-1, 2).take(tiles, axis=0) * sizes[:, np.newaxis]
