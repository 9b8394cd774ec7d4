"""One run: fetch from the wikis, update the records, plan, write the files, and report."""

from .run import check, pull, refresh, status

__all__ = ["check", "pull", "refresh", "status"]
