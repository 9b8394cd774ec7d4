"""Notion, with the converter for its blocks and databases, and the push dialect for its tagged Markdown."""
