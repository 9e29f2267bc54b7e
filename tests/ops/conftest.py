from unittest.mock import patch

import pytest

from veclane.ops.tiling import Tiling


@pytest.fixture(scope="module", params=["estimated", "arbitrary"])
def plans(request):
    """Estimates only choose, so with arbitrary ones every kind of loop and tile gets its turn."""

    def arbitrary(tiling):
        return 1 + hash((tiling.shape, tiling.loop.shape, len(tiling.loop.single))) % 10_000

    cycles = property(arbitrary) if request.param == "arbitrary" else Tiling.cycles
    with patch.object(Tiling, "cycles", cycles):
        yield
