"""What `doctor` says about the settings that `init` writes and that this workspace lacks."""

from collections.abc import Iterator

from ...config.settings import FILE_NAME
from ..workspace import Workspace
from .doctor import Diagnosis


def diagnose_settings(workspace: Workspace) -> Iterator[Diagnosis]:
    """Yield a line for each feature that is off and would apply here. None of them is a fault."""
    settings = workspace.settings
    if settings.sources and not any(source.search for source in settings.sources.values()):
        yield _off("search", "To search the whole wiki and not only the linked pages, add `search: true` to its source")
    if settings.sources and not settings.suggest:
        yield _off("suggest", "To give each prompt the wiki section that it needs, add `suggest: sections`")
    if workspace.checkout and not any(spec.check_code for spec in (settings.defaults, *settings.files.values())):
        yield _off(
            "check_code", "To find paths and scripts that the code has lost, add `check_code: true` to `defaults`"
        )
    if any(
        spec.load == "on-demand" and spec.block_on is None for spec in settings.files.values() if not spec.inherited
    ):
        yield _off("block_on", "To let an on-demand file warn and not block, add `block_on: []` to it")


def _off(setting: str, advice: str) -> Diagnosis:
    return Diagnosis("off", setting, f"{advice} in {FILE_NAME}.")
