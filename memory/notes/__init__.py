"""The formats of the diary, the summaries and the records, as pure functions of a path and a text."""
