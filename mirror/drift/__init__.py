"""Find the paths and scripts that a text names, and that its git repository once had and has lost."""
