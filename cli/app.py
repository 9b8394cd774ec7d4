"""The `wikimem` command: finds the subcommand, and imports only that."""

import os
from collections.abc import Sequence
from importlib import import_module

import click

from .ending import exit_code_of

COMMANDS = {
    "Every day": ("status", "check", "pull", "diff", "resolve"),
    "Start the agent": ("connect", "brief", "run", "hook", "mcp"),
    "Set up": ("init", "link", "unlink", "login", "demo", "doctor", "completion"),
    "Look after the files": ("own", "verify", "drift", "digest", "push", "reset", "allow"),
    "Look things up": ("search",),
    "Notes": ("note", "record", "save", "mark", "owed", "tasks", "records", "why", "timeline", "tidy"),
    "Keep the team informed": ("schedule", "report", "publish", "share"),
    "History": ("log", "show", "undo"),
}
"""By heading in `--help`. Each is in the module of its own name in `commands`, unless `_FAMILIES` names another."""

_FAMILIES = {
    "gate": ("status", "check", "pull"),
    "link": ("link", "unlink"),
    "resolve": ("resolve", "reset"),
    "care": ("own", "verify", "allow"),
    "remember": ("note", "record", "save", "mark"),
    "recall": ("owed", "tasks", "records", "why", "timeline"),
    "history": ("log", "show", "undo"),
}
_HOMES = {name: module for module, names in _FAMILIES.items() for name in names}
_MODULES = {name: _HOMES.get(name, name) for names in COMMANDS.values() for name in names}
_MEANT = {"sync": "pull", "update": "pull", "add": "link", "remove": "unlink", "list": "status", "find": "search"}
"""Other tools' names for our commands, to suggest the right one."""


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f".commands.{_MODULES[cmd_name]}", __package__)
        return next(item for item in vars(module).values() if isinstance(item, click.Command) and item.name == cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[:1] in (["help"], ["version"]) and not ctx.resilient_parsing:
            args = [*args[1:], f"--{args[0]}"]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.NoSuchOption as error:
            if error.option_name == "-C":
                raise click.UsageError("-C goes before the command: wikimem -C DIR COMMAND", error.ctx) from None
            if error.ctx and any(param.name in ("text", "title", "query") for param in error.ctx.command.params):
                hint = "If that is part of the text, give the options first, then --, then the text."
                raise click.UsageError(f"{error.format_message()}\n{hint}", error.ctx) from None
            raise

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            words = get_close_matches(args[0].lower(), [*_MODULES, *_MEANT], n=1)
            close = "".join(f" Did you mean {_MEANT.get(word, word)}?" for word in words)
            ctx.fail(f"No such command {args[0]!r}.{close}")
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(heading):
                formatter.write_dl([(f"{item.name:<10}", item.get_short_help_str(100)) for item in commands])
        click.Command.format_options(self, ctx, formatter)


def _change_folder(ctx: click.Context, _: click.Parameter, folder: str | None) -> None:
    if folder:
        os.chdir(folder)


@click.group(cls=_LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    callback=_change_folder,
    expose_value=False,
    help="Run as if started in DIR.",
)
@click.version_option(package_name="wikimem", message="wikimem %(version)s")
@click.pass_context
def wikimem(ctx: click.Context) -> None:
    """Keep a coding agent's memory in sync with the team wiki.

    Without a command, it opens on the terminal. New here? Try `wikimem demo`, then `wikimem init WIKI_URL`.
    Exit codes: 0 may start or done, 1 blocked or failed, 2 wrong usage or settings.
    """
    if ctx.invoked_subcommand is None:
        from .screen import has_screen, open_here

        if has_screen():
            open_here()
            return
        from .commands.gate import status

        ctx.invoke(status)


def run(arguments: Sequence[str]) -> int:
    return exit_code_of(lambda: wikimem.main(list(arguments), prog_name="wikimem"))
