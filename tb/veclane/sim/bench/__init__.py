"""The cocotb bench, which runs inside Icarus. ``../harness`` is its twin for Verilator."""
