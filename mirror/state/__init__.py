"""What this machine has stored about the pages, the files, the notes to share and the scheduler."""
