from datetime import timedelta

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from wikimem.config.durations import parse_duration
from wikimem.config.errors import InputError
from wikimem.config.refs import Ref
from wikimem.config.settings_file import parse
from wikimem.config.yamledit import assign, to_yaml
from wikimem.config.yamlread import compose, plain
from wikimem.memory import header

SETTINGS = """\
version: 1   # never changes
sources:
  wiki:     {kind: mediawiki, url: "https://wiki.example.org/w/api.php"}
  handbook: {kind: git, url: "git@example.org:team/handbook.git", ref: main}
defaults: {max_age: 72h, owner: everyone}
files:                      # key = name
  rules:      {from: "wiki:Team rules"}
  cheatsheet: {from: ["wiki:Runbook#Deploy", "handbook:ops/ports.md"], max_age: 4h}
  decisions:
    from:
      - wiki:Decisions   # the log
    mode: digest

  # local
  pitfalls:   {}            # local only
  empty:
"""


def test_the_settings_mean_what_they_say():
    settings = parse(SETTINGS)
    sheet = settings.files["cheatsheet"]
    assert sheet.refs == (Ref("wiki", "Runbook", "Deploy"), Ref("handbook", "ops/ports.md"))
    assert (sheet.max_age, sheet.owner, settings.defaults.owner) == (timedelta(hours=4), None, "everyone")
    assert [spec.mode for spec in settings.files.values()] == ["mirror", "mirror", "digest", "local", "local"]


@pytest.mark.parametrize(
    ("path", "value", "old", "new"),
    [
        ("files.rules.owner", "@dana", '"wiki:Team rules"}', '"wiki:Team rules", owner: "@dana"}'),
        ("files.pitfalls.owner", "dana", "{}    ", "{owner: dana}    "),
        ("files.empty.owner", "dana", "empty:", "empty: {owner: dana}"),
        ("files.decisions.owner", "no", "mode: digest\n", 'mode: digest\n    owner: "no"\n'),
        ("files.decisions.from", "wiki:D", "from:\n      - wiki:Decisions ", 'from: "wiki:D" '),
        ("files.decisions.mode", None, "    mode: digest\n", ""),
        ("files.cheatsheet.max_age", None, ", max_age: 4h", ""),
        ("files.rules.from", None, '{from: "wiki:Team rules"}', "{}"),
        ("files.new.load", "on-demand", "  empty:\n", "  empty:\n  new: {load: on-demand}\n"),
        ("version", "2", "version: 1", "version: 2"),
    ],
)
def test_an_edit_changes_one_key_and_nothing_else(path, value, old, new):
    assert assign(SETTINGS, path.split("."), value) == SETTINGS.replace(old, new)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("defaults:\n  grace: 1d   # why\n  load: start\n", "defaults:\n  # why\n  load: start\n"),
        ("defaults: {load: start,  # why\n  grace: 1d}\n", "defaults: {load: start,  # why\n  }\n"),
        ("defaults: {grace: 1d,  # why\n  load: start}\n", "defaults: {  # why\n  load: start}\n"),
    ],
)
def test_removing_a_key_keeps_the_comments_beside_it(before, after):
    assert assign(before, ["defaults", "grace"], None) == after
    assert parse(after).defaults.grace == timedelta(days=7)


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Co"]), min_size=1))
def test_any_text_is_written_as_text(text):
    edited = assign(SETTINGS, ["files", "rules", "owner"], text)
    assert plain(compose(edited))["files"]["rules"]["owner"] == text
    assert str(yaml.load(f"k: {to_yaml(text)}", yaml.BaseLoader)["k"]) == text


PIECES = [
    "---\n",
    "owner:",
    " @a",
    "mirror: ",
    "{",
    "}",
    "[",
    "parts",
    ": ",
    "- ",
    "\n",
    "  ",
    "#",
    "*",
    "files:",
    "\x85",
    "'",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_is_read_or_refused_with_a_line(text):
    for read in (parse, header.parse):
        try:
            assert read(text) is not None
        except InputError as error:
            assert error.line
            assert error.fix


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("version: 1\nbudgett: 5\n", 2, "Did you mean budget?"),
        ("files:\n  a: {maxage: 1h}\n", 2, "Did you mean max_age?"),
        ("defaults:\n  max_age: 72\n", 2, "not a duration"),
        ("files:\n  a: {from: 'nope:Page'}\n", 2, "no source named"),
        ("files:\n  a: {mode: digest}\n", 2, "from:"),
        ("files:\n  a: {}\n  A.md: {}\n", 3, "twice"),
        ("files:\n  ../a: {}\n", 2, "cannot be the name"),
        ("files:\n  /etc/a: {}\n", 2, "cannot be the name"),
        ("memory: ../up\n", 1, "inside the workspace"),
        ("memory: .git/hooks\n", 1, "inside the workspace"),
        ("sources:\n  w: {kind: gti, url: x}\n", 2, "Did you mean git?"),
        ("sources:\n  ../w: {kind: git, url: x}\n", 2, "cannot be the name"),
        ("sources:\n  w: {kind: http, url: 'https://a:hunter2@example.org'}\n", 2, "wikimem login w"),
        ("sources:\n  w: {kind: http, url: 'https://example.org', token_env: HOME}\n", 2, "unknown key"),
        ("version: 3\n", 1, "Upgrade"),
        ("a: &a [1]\nb: *a\n", 2, "aliases"),
        ("a: " + "[" * 51 + "]" * 51, 1, "limit of 50"),
        pytest.param("a: " + "[" * 5000, 1, "limit of 50", id="very deep"),
        ("files:\n\ta: {}\n", 2, "Indent with spaces"),
        ("- a\n", 1, "key: value"),
    ],
)
def test_bad_settings_name_the_line_and_the_fix(project, text, line, words):
    project.settings.write_text(text)
    result = project.run("status")
    assert result.exit_code == 2
    assert f"wikimem.yaml:{line}: " in result.stderr
    assert words in result.stderr
    assert "hunter2" not in result.output


def test_settings_over_the_limit_are_refused_by_name(project):
    project.settings.write_text("#" * (2**20 + 1))
    assert "1 MiB" in project.run("status").stderr


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90s", 90),
        ("15m", 900),
        ("24H", 86400),
        ("7 days", 604800),
        ("2w", 1209600),
        ("6 months", 15552000),
        ("1h30m", 5400),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text).total_seconds() == seconds
