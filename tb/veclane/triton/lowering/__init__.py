"""From operations on blocks to the lane's commands.

A value here is a flat sequence of elements: shapes and type promotion belong to `language`. Offsets
and masks stay symbolic for as long as they can, so that a load or a store becomes one command.
"""
