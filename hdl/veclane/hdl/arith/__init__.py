"""Arithmetic on one 64-bit word of packed elements, for the vector unit and the write combiner.

In simulation, an unknown bit in one element may make the whole result unknown.
"""
