"""The reader and the writer, which move tiles between GM and the buffer.

Both start with the same stages, each of which cuts the work finer::

    job -> row -> group -> addressed -> piece -> step

The payloads are described in `layouts`.
"""
