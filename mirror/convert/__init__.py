"""Wiki pages as Markdown."""
