"""From packets to jobs: ``Intake -> Decoder -> Dispatcher``, watched by the ``Supervisor``."""
