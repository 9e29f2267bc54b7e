"""Formal proofs about the generated Verilog. ``docs/proofs.md`` says what each one states."""
