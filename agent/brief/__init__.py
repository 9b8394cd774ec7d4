"""The brief: the text that an agent is given at a start."""
