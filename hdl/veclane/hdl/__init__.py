"""The lane in Amaranth, and its Verilog."""
