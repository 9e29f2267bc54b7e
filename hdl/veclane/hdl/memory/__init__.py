"""The reader and the writer, which move tiles between GM and the buffer.

Both start with the same stages, each of which cuts the work finer::

    job -> row -> group -> request -> access

A group is a cycle's work for the lanes, a request is that group with its GM addresses or one beat
of a burst, and an access is a cycle's work for the cache. `layouts` describes the payloads.

Addresses are computed in `addresses`, inside the `generator`.
"""
