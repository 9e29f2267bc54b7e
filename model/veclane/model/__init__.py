"""The golden model: what each command does, in plain NumPy, sharing no logic with the RTL."""

from .machine import Machine, execute

__all__ = ["Machine", "execute"]
