import shlex
import shutil

import pytest

from support.handbook import NEED, PAGES, RESTORE
from support.hosts import Played
from support.needs import shared_data
from support.project import Project
from wikimem.mirror import background
from wikimem.mirror.choose import scope

pytestmark = pytest.mark.slow

PROSE = "Each of these sentences says something that an agent may need to know about {}. "


@pytest.fixture
def empty(tmp_path):
    return Project(tmp_path / "project")


def files(project):
    return {file["name"]: file for file in project.ok("check", "--json").json["files"]}


def test_without_a_source_there_are_seven_starter_files(empty):
    empty.ok("init")
    assert list(files(empty)) == ["index", "rules", "cheatsheet", "projects", "decisions", "pitfalls", "log-format"]
    assert "(rules.md)" in empty.file("index").body
    assert empty.run("init").exit_code == 2


@pytest.mark.parametrize("mode", ["mirror", "digest"])
def test_a_pasted_path_adds_its_source_and_replaces_a_starter(empty, wiki, mode):
    empty.ok("init")
    wiki.write("Rules", "Deploy on Tuesday.\n")
    rules = empty.link("rules", wiki.page_url("Rules"), "--mode", mode)
    assert ("Deploy on Tuesday." in rules.body, "Nothing is written" in rules.body) == (True, False)
    assert files(empty)["rules"]["from"] == ["notes:Rules.md"]


def test_fitting_pages_get_default_names_and_the_most_linked_their_own(empty, wiki):
    wiki.write("Team rules", PROSE.format("rules") * 3)
    wiki.write("Known issues", PROSE.format("issues") * 3)
    for n in range(8):
        wiki.write(f"Topic {n}", PROSE.format(n) * 3 + "See [[Release train]].\n")
    wiki.write("Release train", PROSE.format("releases") * 3)
    wiki.write("Roadmap", "---\noutdated: true\n---\n" + PROSE.format("plans") * 3)
    wiki.write("Runbook", "# Runbook\n")
    empty.ok("init", wiki.url, "--yes")
    made = files(empty)
    assert len(made) == 5  # Two pages on known subjects, and the most linked until there are four.
    assert {"index", "rules", "pitfalls", "release-train"} <= made.keys()
    assert not {"projects", "cheatsheet"} & made.keys()


def test_long_pages_are_cut_to_sections_or_left_on_demand(empty, wiki):
    for n in range(6):
        wiki.write(f"Guide {n}", "".join(f"## Part {part}\n\n{PROSE.format(n) * 30}\n\n" for part in range(12)))
    empty.ok("init", wiki.url, "--yes")
    made = files(empty)
    assert sum(file["loaded"] for file in made.values()) == 5
    assert not [finding for file in made.values() for finding in file["findings"] if finding["code"] == "oversize"]


def test_existing_files_are_adopted_byte_for_byte(empty, wiki):
    mine = {name: empty.file(name).write(b"\xef\xbb\xbfMine.\r\n") for name in ("rules", "index", "Заметки")}
    wiki.write("Team rules", PROSE.format("rules"))
    empty.ok("init", wiki.url, "--yes")
    assert {file.path.read_bytes() for file in mine.values()} == {b"\xef\xbb\xbfMine.\r\n"}
    assert files(empty).keys() == {"team-rules", *mine}


def test_nothing_is_left_behind_without_consent_or_without_pages(empty, wiki):
    assert empty.run("init", wiki.url, "--yes").exit_code == 1
    assert empty.run("init", "no/such/place", "--yes").exit_code == 2
    wiki.write("Team rules", PROSE.format("rules"))
    result = empty.run("init", wiki.url)
    assert (result.exit_code, "rules" in result.stdout, "--yes" in result.stderr) == (2, True, True)
    assert not list(empty.root.iterdir())


def test_the_command_that_is_offered_without_a_terminal_keeps_every_option(empty, wiki):
    wiki.write("Team rules", PROSE.format("rules"))
    refused = empty.run("init", wiki.url, "--untracked", "--preset", "cline", "--for", "rules")

    empty.ok(*shlex.split(refused.stderr.partition("fix: wikimem ")[2]))

    assert "/rules.md" in (empty.root / "memory-bank" / ".gitignore").read_text()


def test_untracked_keeps_the_mirrors_out_of_git(empty, wiki):
    wiki.write("Team rules", PROSE.format("rules"))
    empty.file("notes").write("Mine.\n")
    empty.git("init", "-q")
    empty.ok("init", wiki.url, "--yes", "--untracked")
    wiki.write("Later", "Text.\n")
    empty.link("later", "wiki:Later")
    empty.commit()
    assert empty.git("ls-files").stdout.split() == ["memory/.gitignore", "memory/notes.md", "wikimem.yaml"]


def test_pages_are_chosen_for_the_tracked_files_and_the_added_words_with_reasons(empty, wiki):
    for title in ("Python style", "Go style", "Terraform guide", "Commit messages", "Code review", "Billing", "Lunch"):
        wiki.write(title, f"# {title}\n\n" + f"You must always follow this rule on {title}. " * 20)
    (empty.root / "app.py").touch()
    empty.git("init", "-q")
    empty.commit()
    (empty.root / "untracked.go").touch()

    result = empty.ok("init", wiki.url, "--yes", "--for", "terraform, billing payroll")

    assert " ".join(sorted(files(empty))) == "billing code-review commit-messages index python-style terraform-guide"
    for reason in ("this repository uses Python", "you asked for billing", "commits and branches"):
        assert reason in result.stdout
    assert "No page was chosen for payroll." in result.stderr


def test_the_rest_of_the_wiki_and_a_minor_tool_s_guide_arrive_when_they_are_needed(empty, wiki):
    for title in ("Python style", "Docker guide", "Commit messages", "Code review"):
        wiki.write(title, f"# {title}\n\n" + f"You must always follow this rule on {title}. " * 20)
    wiki.write("Backups", f"# Backups\n\n{PAGES['Backups']}")
    for name in ("app.py", "Dockerfile"):
        (empty.root / name).touch()
    empty.git("init", "-q")

    assert "at Dockerfile*" in empty.ok("init", wiki.url, "--yes").stdout

    agent = Played(empty)
    brief = agent.start().context
    assert ("rule on Python" in brief, "rule on Docker" in brief, RESTORE in brief) == (True, False, False)
    assert "backups" in empty.file("index").body
    assert RESTORE in agent.send("prompt", prompt=NEED).context
    assert "rule on Docker" in agent.send("tool", tool_input={"file_path": "Dockerfile"}).context
    assert empty.settings.read_text().startswith("version: 2\n")
    assert "\noff " not in empty.ok("doctor").stdout
    wiki.delete("Docker guide")
    assert ": gone: " in empty.ok("check").stdout
    wiki.delete("Python style")
    assert empty.run("check").exit_code == 1


def test_doctor_names_each_setting_that_an_older_workspace_lacks_in_a_line(project, wiki):
    project.git("init", "-q")
    lines = project.ok("doctor").stdout.splitlines()
    assert [line.split()[1] for line in lines if line.startswith("off ")] == ["search:", "suggest:", "check_code:"]


def test_added_words_need_a_wiki(empty):
    assert empty.run("init", "--for", "python").exit_code == 2
    assert not list(empty.root.iterdir())


def test_existing_instructions_are_named_and_left_alone(empty, wiki):
    claude = empty.root / "CLAUDE.md"
    claude.write_text("Mine.\n")
    (empty.root / ".cursor" / "rules").mkdir(parents=True)
    wiki.write("Team rules", PROSE.format("rules"))

    assert "Found CLAUDE.md, .cursor/rules/: left alone." in empty.ok("init", wiki.url, "--yes").stderr
    warning = "CLAUDE.md is outside the memory, and is left alone. memory/CLAUDE.md is a new"
    assert warning in empty.ok("link", "CLAUDE.md", "wiki:Team rules").stderr
    assert "warning" not in empty.ok("link", "other.md", "wiki:Team rules").stderr
    assert claude.read_text() == "Mine.\n"


def test_the_cline_preset_adopts_a_memory_bank(empty):
    (empty.root / "memory-bank").mkdir()
    (empty.root / "memory-bank" / "projectbrief.md").write_text("Our brief.\n")
    empty.ok("init", "--preset", "cline")
    made = files(empty)
    assert (len(made), made["projectbrief"]["path"]) == (6, "memory-bank/projectbrief.md")
    assert (empty.root / "memory-bank" / "projectbrief.md").read_text() == "Our brief.\n"


def test_the_openclaw_preset_leaves_the_rest_of_the_folder_alone(empty):
    for name in ("AGENTS", "TOOLS", "BOOTSTRAP", "README"):
        (empty.root / f"{name}.md").write_text("Text.\n")
    empty.file("2026-03-05").write("A day.\n")
    empty.ok("init", "--preset", "openclaw")
    assert files(empty).keys() == {"AGENTS", "SOUL", "IDENTITY", "USER", "TOOLS"}
    assert not (empty.root / "HEARTBEAT.md").exists()


@pytest.mark.parametrize("kind", ["folder", "git"])
@pytest.mark.parametrize("handbook", ["gds-way", "sourcegraph", "tts-handbook"])
def test_a_real_handbook_gives_a_useful_memory_in_one_step(empty, tmp_path, handbook, kind):
    copy = Project(
        shutil.copytree(shared_data("handbooks", handbook), tmp_path / "handbook", copy_function=shutil.copyfile)
    )
    copy.root.chmod(0o755)
    if kind == "git":
        copy.git("init", "-q")
        copy.commit()
        copy.git("clone", "-q", "--bare", ".", tmp_path / "handbook.git")
    empty.ok("init", copy.root if kind == "folder" else tmp_path / "handbook.git", "--yes")
    made = files(empty)
    loaded = [empty.file(name).body for name, file in made.items() if file["loaded"] and name != "index"]
    assert len([body for body in loaded if len(body.split()) > 100]) >= 3  # Of a dozen pages, few bind a coder.
    assert sum(file["tokens"] for file in made.values() if file["loaded"]) > 4000
    assert not [body for body in loaded if "<%" in body or "{%" in body]
    assert {finding["code"] for file in made.values() for finding in file["findings"]} <= {"ownerless", "review-due"}


@pytest.mark.parametrize("kind", ["confluence", "confluence-dc", "outline", "bookstack", "wikijs"])
def test_a_hosted_wiki_is_recognised_by_a_page_s_address_and_searched_whole(empty, open_wiki, kind):
    wiki = open_wiki(kind)
    wiki.write("Team rules", PROSE.format("rules").strip() + "\n")

    empty.ok("init", wiki.page_url("Team rules"), "--yes")

    assert "about rules" in empty.file("rules").body
    assert empty.open().settings.sources["wiki"].kind == kind
    assert "ok   copy of wiki: 1 page" in empty.ok("doctor").stdout


def test_of_a_large_wiki_only_the_spaces_of_the_chosen_pages_are_searched(empty, open_wiki, monkeypatch):
    wiki = open_wiki("confluence")
    for title in ("Team rules", "Commit messages", "Code review"):
        wiki.write(title, PROSE.format(title) * 5)
    wiki.store("Lunch", "<p>At noon.</p>", "OPS")
    monkeypatch.setattr(scope, "MOST_HOSTED", 3)
    monkeypatch.setattr(background, "start", lambda *_: None)

    assert "only ENG will be searched" in empty.ok("init", wiki.page_url("Team rules"), "--yes").stderr
    assert "search: [ENG]" in empty.settings.read_text()


def test_init_explains_the_ways_to_take_a_long_page_once_and_only_if_it_asks(tmp_path, wiki, monkeypatch):
    monkeypatch.setattr("wikimem.cli.commands.init.is_interactive", lambda: True)

    def explanations(folder):
        return Project(tmp_path / folder).ok("init", wiki.url, stdin="\n" * 9).output.count("A summary loads instead.")

    wiki.write("Team rules", "# Team rules\n\nNever push to main.\n")
    assert explanations("short") == 0
    for title in ("Code review", "Commit messages"):
        wiki.write(title, f"# {title}\n\n" + "".join(f"- You must always follow rule {n}.\n" for n in range(1500)))
    assert explanations("long") == 1


@pytest.mark.parametrize(("repository", "is_told"), [("handbook", True), (".", False), (None, False)])
def test_init_says_that_it_does_not_update_a_clone_of_the_wiki(tmp_path, repository, is_told):
    (tmp_path / "handbook").mkdir()
    (tmp_path / "handbook" / "rules.md").write_text("# Team rules\n\nNever push to main.\n")
    if repository:
        Project(tmp_path / repository).git("init", "-q")
    assert ("never updates it" in Project(tmp_path / "app").ok("init", "../handbook", "--yes").stderr) == is_told
