"""Telling owners: alerts, the webhook and the team report."""
