"""Team sharing: each author's notes go to a folder on the team's git server, and the teammates' come back."""
