"""Streams of indices: built-in patterns, and users' files."""
