"""To be deleted once its importers have moved to `veclane.tb.stimulus`."""

from .rng import DATA_TYPES, INDEX_TYPES, special_values
from .rng import Rng as Dice

__all__ = ["DATA_TYPES", "INDEX_TYPES", "Dice", "special_values"]
