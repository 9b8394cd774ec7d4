"""The manual says what the program does."""

import ast
import json
import re
import runpy
import shlex
from contextlib import chdir
from pathlib import Path

import click
import pytest

from support.needs import REPOSITORY
from support.project import Project
from wikimem.cli.app import wikimem
from wikimem.config import settings_version
from wikimem.config.settings import CODES, FileSpec, Settings
from wikimem.config.settings_file import parse

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CONTRIBUTING.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(REPOSITORY).as_posix())


def text_of(name):
    return (REPOSITORY / name).read_text(encoding="utf-8")


def blocks(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def test_the_guide_runs_as_printed(tmp_path):
    folder = tmp_path
    for step in re.split(r"(?m)^\$ ", "".join(blocks(text_of("docs/guide.md"), "console")))[1:]:
        line, *shown = step.splitlines()
        program, *words = shlex.split(line)
        if program == "mkdir":
            (folder / words[0]).mkdir()
        elif program == "cd":
            folder = (folder / words[0]).resolve()
        else:
            result = Project(folder).run(*words)
            assert result.exit_code == int("Blocked" in step), result.output
            assert [row for row in shown if row not in result.output] == [], result.output


def test_troubleshooting_quotes_messages_that_the_program_has():
    sources = [path for folder in ("agent", "cli", "config", "mirror") for path in (REPOSITORY / folder).rglob("*.py")]
    nodes = (node for path in sources for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    strings = "\0".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    quotes = re.findall(r'"([^"\n]+)"', text_of("docs/troubleshooting.md"))
    assert len(quotes) > 30
    assert [quote for quote in quotes if not all(part.strip() in strings for part in quote.split("…"))] == []


def test_the_note_on_upgrading_names_every_setting_that_the_first_release_lacks():
    old = {*settings_version._TOP_KEYS.split(), *settings_version._FILE_KEYS.split()}
    new = {*Settings._fields, *FileSpec._fields} - old - {"name", "refs", "given", "inherited"}
    assert "extends" in new
    assert [name for name in new if f"`{name}" not in text_of("docs/upgrading.md")] == []


def test_the_command_reference_is_current():
    writer = runpy.run_path(str(Path(__file__).with_name("write_commands.py")))
    assert text_of("docs/commands.md") == writer["page"](), writer["__doc__"]


@every_page
def test_every_command_in_a_code_block_has_the_options_that_it_is_given(page):
    shell = "".join(blocks(page.read_text(encoding="utf-8"), "(?:sh|bash|console|text)"))
    unknown = []
    for line in re.findall(r"(?m)^\s*(?:\$ )?(?:uv run )?wikimem ([a-z].*)", shell):
        words = re.split(r" (?:#|\||&&|--|>) ", line)[0].split()
        command = wikimem
        while isinstance(command, click.Group) and words and words[0][0].isalpha():
            command = command.get_command(click.Context(command), words.pop(0))
        options = {option for parameter in command.params for option in parameter.opts} if command else set()
        unknown += [line for word in words if word.startswith("--") and word.partition("=")[0] not in options]
        unknown += [] if command else [line]
    assert unknown == []


@every_page
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    dead = []
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor and target.exists() else []
        anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
        if not target.exists() or (anchor and anchor not in anchors):
            dead.append(f"{path}#{anchor}")
    assert dead == []


def test_the_reference_is_whole_and_its_examples_work(tmp_path):
    reference = text_of("docs/reference.md")
    names = {*Settings._fields, *FileSpec._fields, *CODES} - {"name", "refs", "given", "inherited"}
    assert [name for name in names if f"| `{name}` |" not in reference] == []
    assert len(parse(blocks(reference, "yaml")[0]).files) == 6

    Project(tmp_path).ok("demo", "demo")
    real, shown = Project(tmp_path / "demo").run("check", "--json").json, json.loads(blocks(reference, "json")[0])
    for part in (lambda r: r, lambda r: r["files"][0], lambda r: r["sources"][0], lambda r: r["changes"][0]):
        assert part(real).keys() == part(shown).keys()
    with chdir(tmp_path / "demo"):
        exec(blocks(reference, "python")[0], {})
