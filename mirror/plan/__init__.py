"""What each file should become, and what is wrong with it. Nothing here reads a disk or runs git."""
