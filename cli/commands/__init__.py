"""One module per command or close family of commands, imported only when it runs."""
