"""The offline copy of the pages that a source's `search` setting covers."""
