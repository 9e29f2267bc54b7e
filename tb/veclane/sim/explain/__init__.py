"""Making a failed run explain itself: which command went wrong first, where, and when."""

from .inquiry import Inquiry

__all__ = ["Inquiry"]
