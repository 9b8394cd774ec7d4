"""A folder of Markdown as a wiki."""
