"""Faults of a real database, under a service that runs the generated config."""
