"""A cocotb bench for each unit of the lane. ``python -m veclane.tb.units`` runs them."""
