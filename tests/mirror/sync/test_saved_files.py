"""Files as people save them, and files that must not be trusted."""

import codecs

import pytest

pytestmark = pytest.mark.slow

PAGE = "Use port 80.\n\nТЛС включён.\n"

SAVES = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 without a bom": lambda text: text.encode("utf-16-le"),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank lines around": lambda text: f"\n{text}\n\n".encode(),
    "spaces after the rule": lambda text: text.replace("---\n", "--- \n").encode(),
    "no-break spaces": lambda text: text.replace("owner: ", "owner:\xa0").replace("\n  ", "\n\xa0\xa0").encode(),
    "keys in another case": lambda text: text.replace("owner:", "Owner:").replace("files:", "FILES:").encode(),
}


@pytest.fixture
def rules(wiki, project):
    wiki.write("Правила", PAGE)
    return project.link("правила", "wiki:Правила")


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
def test_however_a_file_is_saved_it_reads_the_same(wiki, project, rules, save):
    rules.write(save(rules.path.read_text().replace("---\n", "---\nowner: dana\n", 1)))
    project.settings.write_bytes(save(project.settings.read_text()))
    wiki.put("Правила.md", save(PAGE))
    before = project.snapshot()
    project.ok("check", "--strict")
    assert (project.report("правила")["owner"], project.snapshot()) == ("dana", before)

    wiki.put("Правила.md", save(PAGE.replace("80", "81")))
    project.ok("check", "--strict")
    assert rules.body == PAGE.replace("80", "81")
    assert rules.path.read_text().count("---") == 2
    project.ok("own", "правила", "Даша")
    assert project.report("правила")["owner"] == "Даша"
    assert project.settings.read_bytes()[:4] == before[project.settings][:4]


@pytest.mark.parametrize(
    ("typed", "owner"),
    [
        ("@dana", "@dana"),
        ("#platform", "#platform"),
        ("[@dana, #ops]", "@dana, #ops"),
        ("\n  - @dana\n  - '#ops'", "@dana, #ops"),
        ("[[Dana]]", "Dana"),
        ("dana  # until March", "dana"),
        ("no", "no"),
        ("# somebody", None),
        *((nobody, None) for nobody in ("", "TBD", "none", "n/a", "?", "-")),
    ],
)
def test_owners_as_people_type_them(project, typed, owner):
    project.file("notes").write(f"---\nowner: {typed}\n---\nText.\n")
    assert project.report("notes")["owner"] == owner
    project.file("notes").write("Text.\n")
    indented = typed.replace("\n", "\n    ")
    project.settings.write_text(f"files:\n  notes:\n    owner: {indented}\n")
    assert project.report("notes")["owner"] == owner


@pytest.mark.parametrize("date", ["2026-03-05", "5 March 2026", "Mar 5, 2026", "05.03.2026", "2026/03/05 00:00"])
def test_dates_in_other_spellings(project, date):
    project.file("notes").write(f"---\nVerified-At: {date}\n---\nText.\n")
    assert project.report("notes")["verified_at"] == "2026-03-05T00:00:00Z"


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"---\nowner: dana\nnote: ports: see below\n---\nText.\n", 3),
        (b"---\nowner: dana\nowner: bo\n---\nText.\n", 3),
        (b"---\nowner: dana\nverified_at: 03/05/2026\n---\nText.\n", 3),
        (b"---\nowner: dana\n\nText.\n", 1),
        (b"---\nowner: dana\na: &a [x]\nb: *a\n---\nText.\n", 4),
        (b"---\nowner: " + b"[" * 30_000 + b"\n---\nText.\n", 2),
        (b"Text.\nCaf\xe9\n", 2),
        (b"Text.\nPort 80.\0\n", 2),
    ],
    ids=["colon", "twice", "ambiguous date", "unclosed", "alias", "deep", "latin-1", "stray NUL"],
)
def test_an_ambiguous_file_is_named_with_its_line_left_alone_and_stops_no_other(wiki, project, rules, content, line):
    wiki.write("Other", "One.\n")
    other = project.link("other", "wiki:Other")
    rules.write(content)
    wiki.write("Правила", "Use port 81.\n\nТЛС включён.\n")
    wiki.write("Other", "Two.\n")
    result = project.run("pull")
    assert result.exit_code == 1
    assert f"memory/правила.md:{line}: " in result.stderr
    assert (rules.path.read_bytes(), other.body, project.findings("правила")) == (content, "Two.\n", {"missing"})
    project.ok("reset", "правила")
    project.ok("check")


def test_text_above_the_header_never_gives_two_headers(wiki, project, rules):
    rules.write("A new first line.\n\n" + rules.path.read_text())
    before = project.snapshot()
    assert "not at the top" in project.run("pull").stderr
    assert project.snapshot() == before


def test_other_keys_and_comments_in_a_header_stay_as_typed(wiki, project, rules):
    typed = "# mine\ntags:   [a,  b]\ncontent: 'x'\n"
    rules.write(rules.path.read_text().replace("---\n", f"---\n{typed}", 1))
    wiki.write("Правила", PAGE.replace("80", "81"))
    project.ok("pull")
    project.ok("verify", "правила")
    assert rules.path.read_text().startswith(f"---\n{typed}")


def test_a_file_that_opens_with_a_rule_loses_nothing(project):
    text = "---\nA preface.\n---\n\n    indented\n"
    notes = project.file("notes").write(text)
    project.ok("own", "notes", "dana")
    assert notes.body == text


def test_a_sloppy_header_on_the_wiki_never_stops_a_sync(wiki, project, rules):
    wiki.write("Правила", "---\ntitle: Ports: all of them\nowner: @dana\n\tdate: [\n---\n" + PAGE)
    project.ok("check", "--strict")
    assert rules.body.endswith(PAGE)


def test_a_file_over_the_limit_is_refused_by_name_and_never_replaced(project, rules):
    rules.write(b"x" * (5 * 2**20 + 1))
    assert "5 MiB" in project.run("check").stdout
    assert project.run("reset", "правила").exit_code == 1
    assert rules.path.stat().st_size == 5 * 2**20 + 1


@pytest.mark.parametrize("target", ["../outside.md", ".env", ".git/notes.md"])
def test_a_symlink_neither_writes_nor_reads_elsewhere(wiki, project, rules, target):
    victim = project.root / target
    victim.parent.mkdir(exist_ok=True)
    victim.write_text(rules.path.read_text() + "\nprivate\n")
    before = victim.read_bytes()
    rules.path.unlink()
    rules.path.symlink_to(victim)
    wiki.write("Правила", PAGE.replace("80", "81"))
    assert project.run("check").exit_code == 1
    assert "private" not in project.run("show", "правила").output
    assert victim.read_bytes() == before


def test_a_symlinked_memory_folder_outside_the_workspace_is_not_written(wiki, project, tmp_path):
    (tmp_path / "outside").mkdir()
    (project.root / "memory").symlink_to(tmp_path / "outside")
    wiki.write("Rules", PAGE)
    assert project.run("link", "rules", "wiki:Rules").exit_code == 1
    assert not list((tmp_path / "outside").iterdir())


@pytest.mark.parametrize("index_version", ["2", "4"])
def test_state_that_came_with_the_repository_is_refused(project, rules, index_version):
    project.git("init", "-q")
    project.commit()
    project.git("update-index", "--index-version", index_version)
    assert ".wikimem" not in project.git("ls-files").stdout
    project.ok("status")
    project.git("add", "-f", ".wikimem/records.json")
    result = project.run("status")
    assert (result.exit_code, "tracked by git" in result.stderr) == (2, True)


def test_wiki_text_sends_no_escape_to_the_terminal(wiki, project, rules):
    wiki.write("Правила", "Owner: \x1b[31mdana\n\n" + PAGE.replace("80", "\x1b]0;title\x0781"))
    rules.append("\nMine \x1b[2J.\n")
    assert "\x1b" not in "".join(project.run(*c).output for c in (["diff"], ["check"], ["status"], ["show", "правила"]))
