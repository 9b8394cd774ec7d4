"""Scheduled pulls."""
