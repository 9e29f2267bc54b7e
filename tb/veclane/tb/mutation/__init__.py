"""Mutation: bugs put into the RTL at random, to show that the benches find bugs.

Yosys's ``mutate`` draws changes to the flattened RTL of the small lane. Each inverts one bit of one
cell's port, holds it at 0 or 1, or inverts it when another bit is 0 or 1. Only the clock and the
inside of the RAM are left out. One design holds all the mutants, each behind a switch.

`campaign` runs the `checks` on them, and gives the survivors to ABC, in `equivalence`. A mutant
that is proved equivalent leaves the score. Any other counts against it, and needs a reason in
``survivors.toml`` too.
"""
