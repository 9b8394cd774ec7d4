"""A seeded simulation of a wiki, three teammates who share a git repository, their agents and a scheduler.

The repository also has two heirs, and a publisher that sometimes dies.

    uv run python tests/simulation --steps 100000 --seed 1    # the same seed takes the same steps
    uv run python tests/simulation --planted                  # each planted bug must be caught

The engine, its files and git are real. The wiki and the clock are models.
"""
