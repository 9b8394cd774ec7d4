"""A small handbook, of which no page is linked."""

RESTORE = "To restore a corrupted database, copy last night's snapshot from vault-7 and replay the journal."
NEED = "the billing database got corrupted, restore it from last night's snapshot"
PAGES = {
    "Backups": f"Owner: dana\n\n## Retention\n\nWe keep them for thirty days.\n\n## Restore a snapshot\n\n{RESTORE}\n",
    "Naming branches": "Start with the ticket's number, then a few words.\n",
    "Holidays": "## Booking\n\nAsk your lead two weeks ahead.\n\n## Sick leave\n\nTell somebody in the morning.\n",
    "Schema changes": "A migration of the database must be reversible.\n",
    "Logging": "Write one JSON object a line, and never a customer's address.\n",
}


def write_handbook(project, wiki):
    for title, text in PAGES.items():
        wiki.write(title, f"# {title}\n\n{text}")
    project.set("sources.wiki.search", "true")
    project.set("suggest", "sections")
    project.ok("pull")


NEEDED = ("Python style guide", "Commit messages", "Code review", "Testing")


def write_crowded(wiki, size):
    """Write the `NEEDED` pages in the middle of `size` others, both by age and by title."""
    for n in range(size):
        wiki.write(f"{'Account' if n < size // 2 else 'Workshop'} {n}", f"We met about number {n}. " * 12 + "\n")
        for title in NEEDED if n == size // 2 else ():
            wiki.write(title, (f"You must always follow this rule on {title}. " * 20).strip() + "\n")
