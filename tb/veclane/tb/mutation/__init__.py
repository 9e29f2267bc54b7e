"""Mutation: bugs put into the RTL at random, to show that the benches find bugs."""
