"""The Verilog, and the files that go with it into someone else's design."""
