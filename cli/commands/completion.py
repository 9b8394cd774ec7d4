import click
from click.shell_completion import get_completion_class

from ..output import out
from ..params import examples


@click.command(
    epilog=examples(
        'eval "$(wikimem completion bash)"    # in ~/.bashrc',
        "wikimem completion fish > ~/.config/fish/completions/wikimem.fish",
    )
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands and file names."""
    script = get_completion_class(shell)
    assert script
    out(script(ctx.find_root().command, {}, "wikimem", "_WIKIMEM_COMPLETE").source())
