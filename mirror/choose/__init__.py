"""Choose the wiki pages and sections that a repository's coding agent needs, and describe them."""
