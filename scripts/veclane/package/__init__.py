"""The files that go with the Verilog into another design."""
