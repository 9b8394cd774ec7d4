"""What happens after a key: ask the person, call the core, and show the result."""
