"""One workspace inherits another's settings and files."""

import shutil

import pytest

from support.project import Project
from support.repos import Repo

pytestmark = pytest.mark.slow


def names(project):
    return [file["name"] for file in project.run("status", "--json").json["files"]]


def test_an_heir_gets_every_kind_of_file_and_git_sees_none(heir, base, wiki):
    assert (heir.run("status").exit_code, heir.findings("base/platform")) == (1, {"unconfirmed"})
    wiki.write("Rules", "Deploy on Friday.\n")
    report = heir.ok("check", "--json").json

    assert {f["name"]: (f["mode"], f["base"]) for f in report["files"]} == {
        "rules": ("mirror", base.url),
        "decisions": ("digest", base.url),
        "pitfalls": ("local", base.url),
    }
    assert [(s["kind"], s["reachable"]) for s in report["sources"]] == [("folder", True), ("base", True)]
    assert "Friday" in heir.file("rules").body
    assert heir.file("decisions").body == "Use Postgres.\n"
    assert heir.file("pitfalls").body == base.file("pitfalls").body
    assert base.url in heir.ok("status").stdout
    assert "Use Postgres." in heir.ok("brief").stdout
    assert "answered" in heir.run("doctor").stdout
    assert heir.dirt == ""
    assert heir.ok("check", "--json").json["changes"] == []


@pytest.mark.parametrize("arguments", [("pull", "rules"), ("link", "log", "wiki:Log")])
def test_a_first_command_may_name_what_only_the_base_knows(heir, arguments):
    heir.ok(*arguments)
    assert heir.file(arguments[1]).body


def test_a_command_that_reads_no_base_says_to_pull_first(heir):
    result = heir.run("resolve", "rules")
    assert (result.exit_code, "wikimem pull" in result.stderr) == (2, True)


def test_files_inherited_before_git_init_stay_out_of_git(tmp_path, base):
    heir = Repo(tmp_path / "early").extend(base.url)
    heir.ok("check")
    heir.git("init", "-q")
    assert heir.dirt == "?? wikimem.yaml\n"
    heir.ok("check")
    assert (heir.dirt, (heir.root / "memory/.gitignore").exists()) == ("?? wikimem.yaml\n", False)


def test_the_nearest_setting_wins_and_some_are_not_inherited(heir, base):
    for key, value in {"budget": "900", "publish": "memory", "notes": "notes", "defaults.max_age": "1h"}.items():
        base.set(key, value)
    base.set("files.rules.grace", "1d")
    base.share()
    heir.extend(base.url, "defaults: {grace: 2d}\nfiles:\n  rules: {load: on-demand}\n  own: {from: 'wiki:Log'}\n")
    heir.ok("check")
    settings = heir.open().settings
    rules, decisions, own = (settings.files[name] for name in ("rules", "decisions", "own"))
    assert (settings.budget, settings.publish, settings.notes) == (900, None, None)
    assert (rules.load, rules.grace.days, decisions.grace.days, own.max_age.seconds) == ("on-demand", 1, 2, 3600)
    assert heir.dirt == " M wikimem.yaml\n?? memory/own.md\n"


def test_of_a_list_the_last_wins_and_each_base_keeps_its_wiki(heir, base, tmp_path, open_wiki):
    other_wiki = open_wiki("folder")
    other = Repo.new(tmp_path / "security", other_wiki)
    other.link("secrets", "wiki:" + other_wiki.write("Rules", "Rotate keys.\n"))
    other.file("pitfalls").write("Logs leak.\n")
    other.share()
    heir.extend(f"[{base.url}, {other.url}]").ok("check")
    assert "Tuesday" in heir.file("rules").body
    assert "Rotate keys." in heir.file("secrets").body
    assert heir.file("pitfalls").body == "Logs leak.\n"


def test_a_base_may_extend_another_but_not_in_a_circle(heir, base, tmp_path):
    grandchild = Repo.new(tmp_path / "team").extend(heir.url)
    grandchild.ok("check")
    assert grandchild.report("pitfalls")["base"] == base.url
    base.settings.write_text(base.settings.read_text() + f"extends: {heir.url}\n")
    base.share()
    refused = heir.run("check")
    assert "circle" in refused.output
    assert Repo.new(tmp_path / "new").extend(heir.url).run("check").exit_code == 2


def test_a_skipped_or_dropped_file_leaves_unless_it_was_edited(heir, base):
    heir.ok("check")
    heir.file("pitfalls").append("\nMine.\n")
    heir.extend(base.url, "files:\n  rules: {skip: true}\n  pitfalls: {skip: true}\n")
    assert names(heir) == ["decisions"]
    assert "pitfalls.md is no longer inherited" in heir.ok("check").output
    assert (heir.file("rules").path.exists(), "Mine." in heir.file("pitfalls").body) == (False, True)

    heir.settings.write_text("version: 1\n")
    heir.ok("check")
    assert (names(heir), heir.file("decisions").path.exists(), heir.dirt) == ([], False, " M wikimem.yaml\n")


def test_a_file_that_the_base_lists_but_has_deleted_leaves_its_heirs(heir, base):
    base.set("files.pitfalls.max_lines", "50")
    base.share()
    heir.ok("check")
    base.git("rm", "-q", "memory/pitfalls.md")
    base.share()
    assert "pitfalls: removed" in heir.ok("check").stdout


@pytest.mark.parametrize("entry", ["{skip: true}", "{max_age: 900d}", "{from: 'wiki:Log'}"])
def test_a_required_file_cannot_be_skipped_or_overridden(heir, base, entry):
    base.set("files.rules.required", "true")
    base.share()
    refused = heir.extend(base.url, f"files:\n  rules: {entry}\n").run("check")
    assert (refused.exit_code, "wikimem.yaml:4: base/platform requires rules" in refused.stderr) == (2, True)
    assert heir.run("status").exit_code == 2

    base.set("files.rules.required", None)
    base.share()
    heir.ok("check")


def test_a_required_file_keeps_its_source_and_settings(heir, base, open_wiki, wiki):
    base.set("files.rules.required", "true")
    base.share()
    lax = open_wiki("folder")
    lax.write("Rules", "Deploy whenever.\n")
    more = f"sources:\n  wiki: {{kind: folder, url: {lax.url}}}\ndefaults: {{max_age: 900d}}\nblock_on: [conflict]\n"
    heir.extend(base.url, more).ok("check")
    assert "Tuesday" in heir.file("rules").body
    assert heir.open().settings.files["rules"].max_age.days == 3
    wiki.delete("Rules")
    assert heir.run("check").exit_code == 1


def test_an_own_file_is_never_overwritten(heir, base):
    heir.file("rules").write("Ours.\n")
    assert "rules.md is this workspace's own" in heir.ok("check").stderr
    assert (heir.file("rules").body, heir.dirt) == ("Ours.\n", "?? memory/rules.md\n")

    base.set("files.rules.required", "true")
    base.share()
    assert (heir.run("check").exit_code, heir.file("rules").body) == (2, "Ours.\n")


def test_an_inherited_file_stays_so_without_its_header_or_the_state(heir):
    heir.ok("check")
    heir.file("rules").write(heir.file("rules").body + "\nSquash commits.\n")
    heir.ok("check")
    shutil.rmtree(heir.root / ".wikimem")
    heir.ok("check")
    assert ("edited" in heir.findings("rules"), heir.dirt) == (True, "")


def test_unlink_makes_an_inherited_file_ones_own(heir):
    heir.ok("check")
    heir.ok("unlink", "rules")
    assert "own" not in heir.ok("check").stderr
    assert ("Tuesday" in heir.file("rules").body, heir.report("rules")["base"]) == (True, None)
    assert heir.dirt == " M wikimem.yaml\n?? memory/rules.md\n"


@pytest.mark.parametrize("through", ["git", "folder"])
def test_an_edit_is_kept_merged_and_pushed_to_the_base(heir, base, through):
    heir.extend(base.url if through == "git" else "../platform").ok("check")
    heir.file("pitfalls").replace("Clocks drift.", "Clocks drift by minutes.")
    base.file("pitfalls").replace("lies", "lies for an hour")
    base.share()
    heir.ok("check")
    merged = "The cache lies for an hour.\n\nClocks drift by minutes.\n"
    assert (heir.file("pitfalls").body, "edited" in heir.findings("pitfalls")) == (merged, True)

    heir.ok("push", "pitfalls", "--yes")
    base.git("pull", "-q", "origin", "main")
    assert base.file("pitfalls").path.read_text() == merged
    assert "edited" not in heir.findings("pitfalls")


def test_an_edit_is_proposed_on_a_branch_of_the_base(heir, base):
    heir.extend(base.url).ok("check")
    heir.file("pitfalls").replace("Clocks drift.", "Clocks drift by minutes.")

    assert "Proposed on the branch wikimem-edits" in heir.ok("push", "pitfalls", "--branch", "--yes").output
    base.git("pull", "-q", "origin", "main")
    assert "by minutes" not in base.file("pitfalls").body
    heir.ok("check")
    assert "by minutes" in heir.file("pitfalls").body

    base.git("pull", "-q", "origin", "wikimem-edits")
    base.file("pitfalls").replace("by minutes", "by seconds")
    base.share()
    heir.ok("check")
    assert heir.file("pitfalls").body == base.file("pitfalls").body
    assert "edited" not in heir.findings("pitfalls")


def test_a_folder_as_base_has_no_branch_to_propose_on(heir):
    heir.extend("../platform").ok("check")
    heir.file("pitfalls").replace("Clocks drift.", "Clocks drift by minutes.")
    refused = heir.run("push", "pitfalls", "--branch", "--yes")
    assert (bool(refused.exit_code), "has no branches" in refused.stderr) == (True, True)


def test_a_digest_falls_behind_in_the_heir_and_is_mended_in_the_base(heir, base, wiki, later):
    heir.ok("check")
    wiki.write("Log", "We chose SQLite.\n")
    heir.ok("check")
    later(days=8)
    blocked = heir.run("check")
    assert (blocked.exit_code, f"In the base {base.url}: wikimem digest decisions" in blocked.stdout) == (1, True)
    assert heir.run("digest", "decisions").exit_code == 2

    revision = base.run("digest", "decisions").output.split("--revision ")[1].split()[0]
    base.ok("digest", "decisions", "--from", "-", "--revision", revision, stdin="Use SQLite.\n")
    base.share()
    heir.ok("check")
    assert (heir.file("decisions").body, "behind" in heir.findings("decisions")) == ("Use SQLite.\n", False)


def test_owners_and_verifications_come_from_the_base(heir, base, later):
    later(days=200)
    heir.ok("check")
    for name in names(heir):
        assert heir.findings(name) == {"ownerless", "review-due"}
        assert heir.run("verify", name).exit_code == heir.run("own", name, "@me").exit_code == 2
        base.ok("own", name, "@platform")
        base.ok("verify", name)
    base.share()
    heir.ok("check", "--strict")
    assert heir.report("pitfalls")["owner"] == "@platform"


def test_a_base_is_trusted_for_max_age(heir, base, later):
    heir.ok("check")
    shutil.move(f"{base.root}.git", f"{base.root}.away")
    assert "base/platform" in heir.ok("check").stderr
    later(hours=73)
    blocked = heir.run("check")
    finding = f"rules, decisions, pitfalls: unconfirmed: The base {base.url}"
    assert (blocked.exit_code, finding in blocked.stdout) == (1, True)
    heir.ok("allow")
    heir.ok("check")


def test_a_broken_commit_in_the_base_stops_no_heir(heir, base):
    heir.ok("check")
    base.settings.write_text("files: [\n")
    base.share()
    assert "not valid YAML" in heir.ok("check").stderr
    assert names(heir) == ["rules", "decisions", "pitfalls"]


@pytest.mark.parametrize(
    "line",
    [
        "sources: {wiki: {kind: folder, url: /srv/wiki}}",
        "sources: {wiki: {kind: folder, url: ../wiki}}",
        "sources: {wiki: {kind: folder, url: '~/wiki'}}",
        "sources: {wiki: {kind: git, url: 'file:///srv/wiki.git'}}",
        "extends: ../other",
    ],
)
def test_a_base_from_the_network_names_no_path_on_this_machine(heir, base, line):
    base.settings.write_text(line + "\n")
    base.share()
    refused = heir.extend(base.over_the_network()).run("check")
    assert (refused.exit_code, "a path on this machine" in refused.stderr) == (2, True)


def test_its_relative_folders_are_read_from_its_own_repository(tmp_path):
    base = Repo.new(tmp_path / "mono")
    for path, text in {"docs/README.md": "In docs.\n", "README.md": "At the top.\n"}.items():
        (base.root / path).parent.mkdir(exist_ok=True)
        (base.root / path).write_text(text)
    inner = Project(base.root / "agents")
    inner.settings.write_text("sources: {d: {kind: folder, url: ../docs}}\nfiles: {intro: {from: 'd:README.md'}}\n")
    base.share()
    heir = Repo.new(tmp_path / "service").extend(f"{{url: '{base.over_the_network()}', ref: main, path: agents}}")
    heir.ok("check")
    assert heir.file("intro").body == "In docs.\n"


def test_a_nested_workspace_extends_its_parent(base):
    nested = Repo(base.root / "services" / "api").extend("../..")
    nested.commit()
    assert names(nested) == ["rules", "decisions", "pitfalls"]
    nested.ok("check")
    assert (nested.file("decisions").body, base.dirt) == ("Use Postgres.\n", "")


def test_an_idle_check_costs_one_more_request_than_in_the_base(heir, base, monkeypatch):
    from wikimem.mirror.sources.git import run

    heir.ok("check")
    calls, start = [], run._started
    monkeypatch.setattr(run, "_started", lambda call, *rest: calls.append(call.words[0]) or start(call, *rest))
    base.ok("check")
    assert calls == []
    heir.ok("check")
    assert calls == ["ls-remote"]
