"""Streams of indices: built-in patterns, and users' files.

`files.read_workload` tells a file's format and calls its reader. A reader yields the indices a
chunk at a time, and `sampling` keeps the few windows of them that are to be simulated.
"""
