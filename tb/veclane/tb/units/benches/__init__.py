"""One bench to a file: a function ``design(config)`` that gives the unit, and cocotb tests."""
