"""Creating a workspace. Files that are already there are adopted as they are."""

import os
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from ...config import settings_file
from ...config.errors import InputError, UsageError, bad_input_as, command
from ...config.presets import PRESETS, starter
from ...config.refs import SourceSpec
from ...config.settings import FILE_NAME
from ...config.settings_version import with_needed_version
from ...config.text import decode, tokens
from ...config.yamledit import to_yaml
from ...config.yamlread import Value
from ...memory.disk import create_whole, remove, write_whole
from ...memory.header import parse
from .. import sources
from ..choose.fitting import Pick
from ..choose.proposal import propose
from ..choose.scope import search_scope
from ..choose.stack import Stack, read_stack
from ..sources.base import Deadline, Located, Site
from ..sync.fetch import site_of
from ..workspace import STATE_FOLDER, Workspace, open_workspace
from .link import source_entry

SOURCE_NAME = "wiki"
_INSTRUCTIONS = (
    *("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/", "GEMINI.md", ".cursorrules", ".cursor/rules/"),
    *(".clinerules", ".windsurfrules", ".windsurf/rules/", ".github/copilot-instructions.md", ".github/instructions/"),
)
_DEFAULTS = "defaults: {max_age: 72h, pull_every: 1h, review_every: 180d, max_lines: 100, grace: 7d, check_code: true}"


class Setup:
    """Plans a new workspace. Only `create` writes anything that lasts."""

    def __init__(self, root: Path, preset: str = "default", *, topics: Sequence[str] = ()) -> None:
        """`topics` are words for what the pages should cover, beside the repository's languages and tools."""
        self._topics = topics
        self.root = Path(os.path.realpath(root))
        self.require_new()
        self.preset = PRESETS[preset]
        self._head = ["version: 1", *(f"{key}: {to_yaml(value)}" for key, value in self.preset.settings.items())]
        self.workspace = Workspace(self.root, settings_file.parse("\n".join(self._head)))
        listed = [name for name in (*self.preset.files, *self.preset.optional) if self._exists(name)]
        self.adopted = list(dict.fromkeys([*listed, *filter(_is_valid, self.workspace.files())]))

    @contextmanager
    def trying(self) -> Generator[None]:
        """On leaving, remove what the sources have cached, unless a workspace was created."""
        state = self.root / STATE_FOLDER
        is_new = not state.exists()
        try:
            self.workspace.make_state()
            yield
        finally:
            if is_new and not (self.root / FILE_NAME).exists():
                remove(state)

    def site(self, located: Located, *, interactive: bool = False) -> Site:
        return site_of(self.workspace, first_source(located), interactive=interactive)

    @cached_property
    def stack(self) -> Stack:
        return read_stack(self.root, self._topics)

    @property
    def room(self) -> int:
        """Return how many tokens of the budget the existing files leave free."""
        return self.workspace.settings.budget - sum(map(self._tokens, self.adopted))

    def propose(self, located: Located, deadline: Deadline, *, interactive: bool = False) -> list[Pick]:
        source = sources.connect(self.site(located, interactive=interactive))
        return propose(source, SOURCE_NAME, located, deadline, budget=self.room, taken=self.adopted, stack=self.stack)

    def create(self, located: Located | None, picks: Sequence[Pick] = (), *, untracked: bool = False) -> Workspace:
        """Write the settings and, without a source, the preset's starter files. Nothing is pulled yet."""
        search = self._search_scope(located, picks) if located else ()
        files: dict[str, dict[str, Value]] = {}
        if self.preset.has_index and not self._exists("index"):
            cut: list[Value] = [str(pick.refs[0]) for pick in picks if pick.how in ("sections", "digest")]
            files["index"] = {"mode": "pointer", "from": cut} if cut and not search else {"mode": "pointer"}
        files |= {pick.name: _entry(pick) for pick in picks}
        starters = [] if located else [name for name in self.preset.files if not self._exists(name)]
        in_order = [name for name in self.preset.files if name in (*starters, *self.adopted)] + self.adopted
        files |= {name: {} for name in in_order if name not in files and "/" not in name}
        lines = [*self._head]
        if located:
            source = source_entry(first_source(located)._replace(search=search))
            lines += ["sources:", f"  {SOURCE_NAME}: {to_yaml(source)}", "suggest: sections"]
        lines += [_DEFAULTS, "files:", *(f"  {to_yaml(name)}: {to_yaml(entry)}" for name, entry in files.items())]
        text = with_needed_version("\n".join(lines) + "\n")
        with bad_input_as(UsageError):
            workspace = Workspace(self.root, settings_file.parse(text))
        with workspace.lock():
            self.require_new()
            for name in starters:
                create_whole(workspace.path(name), starter(name).encode(), scratch=workspace.scratch)
            workspace.keep_ignored(start=untracked)
            write_whole(self.root / FILE_NAME, text.encode(), scratch=workspace.scratch)
        return open_workspace(self.root)

    def _search_scope(self, located: Located, picks: Sequence[Pick]) -> tuple[str, ...]:
        return search_scope(sources.connect(self.site(located)), located.kind, [pick.refs[0].page for pick in picks])

    def require_new(self) -> None:
        if (self.root / FILE_NAME).exists():
            raise UsageError(
                f"{self.root} is a workspace already.", fix=f"To add a page: {command('link', 'FILE', 'URL')}"
            )

    def _exists(self, name: str) -> bool:
        return os.path.lexists(self.workspace.memory / f"{name}.md")

    def _tokens(self, name: str) -> int:
        try:
            return tokens(parse(decode((self.workspace.memory / f"{name}.md").read_bytes())).body)
        except (OSError, InputError):
            return 0


def next_step(workspace: Workspace, *, untracked: bool, connected: bool = False) -> str:
    folder = "the memory files" if workspace.memory == workspace.root else f"{workspace.settings.memory}/"
    ignored = " (git ignores the wiki's text)" if untracked else ""
    then = "." if connected else ", then: wikimem connect HOST"
    step = f"Wrote {FILE_NAME} and {folder}. Commit them{ignored}{then}"
    if workspace.is_heir:
        step = f"Wrote {FILE_NAME}. Commit it (git ignores what is inherited){then}"
    ours = {workspace.shown(name) for name in workspace.files()}
    if found := [name for name in _INSTRUCTIONS if name not in ours and (workspace.root / name).exists()]:
        return f"Found {', '.join(found)}: left alone. Agents get the memory in addition.\n{step}"
    return step


def first_source(located: Located) -> SourceSpec:
    return SourceSpec(SOURCE_NAME, located.kind, located.url, located.ref)


def _entry(pick: Pick) -> dict[str, Value]:
    refs: list[Value] = [str(ref) for ref in pick.links]
    entry: dict[str, Value] = {"from": refs[0] if len(refs) == 1 else refs}
    if pick.how == "digest":
        entry["mode"] = "digest"
    elif pick.arrives_by_path:
        entry["paths"] = list(pick.paths)
    elif pick.how == "on-demand":
        entry["load"] = "on-demand"
    if "paths" in entry or "load" in entry:
        entry["block_on"] = []  # Most prompts do not need it, and reading it says what is wrong.
    return entry


def _is_valid(name: str) -> bool:
    try:
        return settings_file.new_file_name(name) == name
    except InputError:
        return False
