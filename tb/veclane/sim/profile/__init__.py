"""Where a run's cycles went: as a table, as a Perfetto trace and as a picture in a notebook."""
