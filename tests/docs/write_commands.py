"""Write docs/commands.md from `--help`: uv run python tests/docs/write_commands.py"""

from pathlib import Path

import click

from wikimem.cli.app import COMMANDS, wikimem

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"


def helps(command, parent, name):
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"### {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from helps(command.get_command(context, child), context, child)


def page():
    root = click.Context(wikimem, None, "wikimem", terminal_width=100, **wikimem.context_settings)
    blocks = ["# Commands\n\nGenerated from `--help`. `FILE` is a memory file's name or path.\n"]
    blocks.append(f"```text\n{wikimem.get_help(root)}\n```\n")
    for heading, names in COMMANDS.items():
        blocks.append(f"## {heading}\n")
        blocks += [block for name in names for block in helps(wikimem.get_command(root, name), root, name)]
    return "\n".join(blocks)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
