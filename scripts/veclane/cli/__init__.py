"""The ``veclane`` command.

A command's module imports NumPy, Amaranth and the rest only when the command runs, so that
``--help`` and a mistyped option answer at once.
"""
