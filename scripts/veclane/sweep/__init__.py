"""Design-space sweeps: many configurations, simulated, synthesized and compared."""
