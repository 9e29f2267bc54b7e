"""What every bench is built on. Models of the buffer and of AXI are in modules of their own."""

from .bench import Bench
from .layouts import Fields
from .streams import Monitor, Sink, Source

__all__ = ["Bench", "Fields", "Monitor", "Sink", "Source"]
