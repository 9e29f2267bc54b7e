"""Formal proofs about the generated Verilog. ``docs/verification.md`` summarises them.

Every proof is unbounded. A proof of properties starts with a reset from arbitrary register and RAM
contents, and more resets may come at any time. A read of a RAM row that is being written gives
arbitrary data.

``properties/`` holds the properties, in SystemVerilog as Jinja templates. A ``GOAL`` is a claim,
and a ``LEMMA`` only serves an induction. `comparator`, `floats`, `queues`, `memory` and
`equivalence` define the proofs and their configurations, and `bugs` the planted bugs. `sby` runs
SymbiYosys and `machine` runs z3. `wrapper`, `design` and `chain` join the properties to the design.

Lemmas name registers, so a change to a pipeline needs a change to them. The result
``not inductive: line_N`` means that no counterexample was found from reset, but that the lemma on
that line of the kept ``proof.sv`` does not follow from the others.
"""
