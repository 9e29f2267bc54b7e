"""A cocotb bench of the whole lane, on cocotbext-axi's models of its three buses."""
