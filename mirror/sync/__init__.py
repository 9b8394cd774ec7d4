"""One run: fetch from the wikis, update the records, plan, write the files, and report."""

from .run import Examination, check, examine, pull, refresh, status

__all__ = ["Examination", "check", "examine", "pull", "refresh", "status"]
