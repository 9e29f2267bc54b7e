"""Mutation: bugs put into the RTL at random, to show that the benches find bugs.

Yosys's ``mutate`` draws changes to the flattened RTL of the small lane. Each inverts one bit of one
cell's port, holds it at 0 or 1, or inverts it when another bit is 0 or 1. The clock, outputs that
nothing reads and the inside of the RAM are left out. Another version of Yosys may draw other
changes, whose survivors then need reasons of their own.

Each mutant meets the regression's seeds, the recorded counters, the directed programs and the
cocotb scenarios (registers, resets and counts near 2^32) in turn, until one fails. The unchanged
lane must pass them all.

We discard a change if ABC proves that no output, no input of a RAM and no register's next value
differs in any state, as when a constant 0 is held at 0. Five killed mutants check that ABC can tell
the difference. A mutant that survives can be waived in ``survivors.toml``. Its reason is an
argument and not a proof, so it still counts against the score. It skips the directed programs and
the scenarios.
"""
