"""Scheduled pulls. `status` imports `health`, so nothing heavy is imported here."""
