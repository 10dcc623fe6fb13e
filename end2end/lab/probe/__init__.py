"""The probe, against real databases under a known load."""
