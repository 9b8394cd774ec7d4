"""What a person or an agent can do to a workspace. Every front end calls these."""
