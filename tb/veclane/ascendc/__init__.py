"""The Ascend C front end.

The user's program is compiled for the host, against the headers in ``include``, and plays the
scalar processor. It sends each call of the API here, where it is checked and becomes commands.
"""

from .compiler import Executable, compile_program
from .host import run_program

__all__ = ["Executable", "compile_program", "run_program"]
