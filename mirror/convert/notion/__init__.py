"""Notion's blocks, rich text and databases as Markdown, and its own tagged Markdown as blocks."""
