"""A git remote as a wiki."""
