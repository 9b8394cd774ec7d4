"""Teammates who commit memory/ to one git repository."""

import random

import pytest

from support.project import Project
from wikimem.mirror.actions.conflicts import pending_merge
from wikimem.mirror.actions.digest import owed, save_digest

pytestmark = pytest.mark.slow

RULES = "Deploy on Tuesday.\n\nUse port 80.\n\nReviews take a day.\n\nTLS is on.\n"


@pytest.fixture(params=["folder", "git"])
def wiki(open_wiki, request):
    """A folder gives its revisions no time; git does."""
    return open_wiki(request.param)


@pytest.fixture
def clone(tmp_path, wiki, project):
    project.link("rules", f"wiki:{wiki.write('Rules', RULES)}")
    project.ok("link", "index", "--mode", "pointer")
    project.git("init", "-q")
    project.commit()
    project.git("clone", "-q", "--bare", ".", tmp_path / "origin.git")

    def make(name):
        project.git("clone", "-q", tmp_path / "origin.git", tmp_path / name)
        return Project(tmp_path / name)

    return make


def publish(mate):
    mate.commit()
    mate.git("push", "-q")


def merge(mate):
    mate.commit()
    return mate.git("pull", "-q", "--no-rebase", "--no-edit", check=False).exit_code


def test_a_fresh_clone_is_unconfirmed_until_it_checks_and_then_has_nothing_to_commit(clone):
    ann = clone("ann")
    assert "unconfirmed" in ann.findings("rules")
    ann.ok("check")
    assert ann.git("status", "--porcelain").stdout == ""


def test_two_pulls_of_one_revision_merge_in_git(wiki, clone, later):
    ann, bo = clone("ann"), clone("bo")
    wiki.write("Rules", RULES.replace("80", "81"))
    ann.ok("check")
    wiki.write("Rules", RULES.replace("80", "82"))
    ann.ok("check")
    later(seconds=60)
    bo.ok("check")
    publish(ann)
    assert merge(bo) == 0
    assert ann.file("rules").path.read_bytes() == bo.file("rules").path.read_bytes()


def test_a_header_newer_than_the_record_is_left_alone_until_the_wiki_answers(wiki, clone):
    ann, bo = clone("ann"), clone("bo")
    bo.ok("check")
    wiki.write("Rules", "Owner: @ann\n\n" + RULES.replace("80", "81"))
    ann.ok("check")
    publish(ann)
    merge(bo)
    wiki.stop()
    bo.ok("check")
    assert bo.git("status", "--porcelain").stdout == ""
    assert bo.report("rules")["owner"] == "@ann"


def test_an_old_branch_is_behind_and_mended_offline(wiki, clone):
    ann = clone("ann")
    ann.git("branch", "old")
    wiki.write("Rules", RULES.replace("80", "81"))
    ann.ok("check")
    ann.commit()
    wiki.stop()
    ann.git("checkout", "-q", "old")
    assert "behind" in ann.findings("rules")
    ann.ok("check")
    assert "port 81" in ann.file("rules").body


@pytest.mark.parametrize("back", [("checkout", "-q", "HEAD~1"), ("revert", "--no-edit", "HEAD")], ids=lambda a: a[0])
def test_a_commit_older_than_this_machines_first_look_does_not_pass_as_fresh(wiki, clone, back):
    ann = clone("ann")
    wiki.write("Rules", RULES.replace("80", "81"))
    ann.ok("check")
    publish(ann)
    bo = clone("bo")
    bo.ok("check")
    bo.git(*back)
    assert bo.run("status").exit_code == 1


def test_an_old_copy_that_this_machine_never_saw_is_not_taken_for_a_teammates_pull(wiki, clone):
    ann, bo = clone("ann"), clone("bo")
    wiki.write("Rules", RULES.replace("80", "81"))
    bo.ok("check")
    wiki.write("Rules", RULES.replace("80", "82"))
    ann.ok("check")
    ann.commit()
    ann.file("rules").path.write_bytes(bo.file("rules").path.read_bytes())
    assert ann.run("status").exit_code == 1
    ann.ok("check")
    assert "port 82" in ann.file("rules").body


def test_a_linked_worktree_starts_from_the_main_checkouts_records(wiki, clone, tmp_path):
    ann = clone("ann")
    wiki.write("Rules", RULES.replace("80", "81"))
    ann.ok("check")
    wiki.stop()
    ann.git("worktree", "add", "-q", tmp_path / "feature")
    feature = Project(tmp_path / "feature")
    assert feature.findings("rules") == {"behind", "ownerless"}
    feature.ok("check")
    assert "port 81" in feature.file("rules").body


def test_a_fresh_clone_finds_the_base_of_a_committed_edit_in_git(wiki, clone):
    ann = clone("ann")
    ann.file("rules").replace("Tuesday", "Monday")
    publish(ann)
    wiki.write("Rules", RULES.replace("80", "81"))
    bo = clone("bo")
    bo.ok("check")
    assert bo.file("rules").body == RULES.replace("80", "81").replace("Tuesday", "Monday")


def test_stale_text_that_a_teammate_committed_is_behind_in_a_fresh_clone(wiki, clone):
    ann = clone("ann")
    wiki.write("Rules", RULES.replace("80", "81"))
    ann.ok("check")
    ann.file("rules").replace("81", "80")
    publish(ann)
    bo = clone("bo")
    bo.ok("check")
    assert "port 81" in bo.file("rules").body


@pytest.fixture
def tangled(wiki, clone):
    """Two teammates pulled different revisions, and each made an edit."""

    def make(anns, bos):
        ann, bo = clone("ann"), clone("bo")
        for mate, port, edit in ((ann, "81", anns), (bo, "82", bos)):
            wiki.write("Rules", RULES.replace("80", port))
            mate.ok("check")
            mate.file("rules").replace(*edit)
        publish(ann)
        assert merge(bo) != 0
        assert "conflict" in bo.findings("rules")
        return bo

    return make


def test_a_pull_merges_what_git_could_not_and_stages_nothing(tangled):
    bo = tangled(("Tuesday", "Monday"), ("TLS is on", "TLS is off"))
    bo.ok("pull")
    assert bo.file("rules").body == RULES.replace("80", "82").replace("Tuesday", "Monday").replace("is on", "is off")
    assert bo.findings("rules") == {"edited", "ownerless"}
    assert "UU memory/rules.md" in bo.git("status", "--porcelain").stdout


def test_teammates_edits_to_one_sentence_wait_for_a_person(tangled):
    bo = tangled(("Tuesday", "Monday"), ("Tuesday", "Sunday"))
    assert bo.run("pull").exit_code == 1
    bo.ok("resolve", "rules", "--take", "local")
    bo.ok("check")
    assert bo.file("rules").body == RULES.replace("80", "82").replace("Tuesday", "Sunday")


def test_text_typed_into_a_file_with_markers_is_kept(tangled):
    bo = tangled(("Tuesday", "Monday"), ("TLS is on", "TLS is off"))
    bo.file("rules").append("\nTyped during the merge.\n")
    if bo.run("pull").exit_code:
        bo.ok("resolve", "rules", "--take", "local")
    assert all(words in bo.file("rules").body for words in ("Typed during", "Monday", "is off", "port 82"))


def test_a_criss_cross_merge_is_mended_like_any_other(wiki, clone):
    ann, bo = clone("ann"), clone("bo")
    for mate, port in ((ann, "81"), (bo, "82")):
        wiki.write("Rules", RULES.replace("80", port))
        mate.ok("check")
        mate.commit()
    for mate, other in ((ann, bo), (bo, ann)):
        mate.git("fetch", "-q", other.root, "main:other")
    for mate, port in ((ann, "83"), (bo, "84")):
        wiki.write("Rules", RULES.replace("80", port))
        mate.git("merge", "other", check=False)
        mate.ok("check")
        mate.commit()
    publish(ann)
    assert merge(bo)
    bo.ok("check")
    assert bo.file("rules").body == RULES.replace("80", "84")


@pytest.mark.parametrize("wiki", ["git"], indirect=True)
def test_a_teammates_base_from_the_wikis_history_outlasts_the_daily_sweep(wiki, clone, later):
    ann, bo = clone("ann"), clone("bo")
    for mate, port, mine in ((ann, "81", "port 8081"), (bo, "82", "port 82")):
        wiki.write("Rules", RULES.replace("80", port))
        mate.ok("check")
        mate.file("rules").replace(f"port {port}", mine)
    publish(ann)
    assert merge(bo)
    later(days=2)
    assert bo.run("check").exit_code == 1
    assert [conflict.base for conflict in pending_merge(bo.open(), "rules").merge.conflicts] == ["Use port 81.\n"]


def test_local_is_ones_own_side_in_a_rebase_too(clone):
    ann, bo = clone("ann"), clone("bo")
    ann.file("rules").replace("Tuesday", "Monday")
    publish(ann)
    bo.file("rules").replace("Tuesday", "Sunday")
    bo.commit()
    assert bo.git("pull", "-q", "--rebase", check=False).exit_code
    bo.ok("resolve", "rules", "--take", "local")
    assert bo.file("rules").body == RULES.replace("Tuesday", "Sunday")


def test_local_is_ones_own_side_of_a_stash_too(clone):
    ann, bo = clone("ann"), clone("bo")
    ann.file("rules").replace("Tuesday", "Monday")
    publish(ann)
    bo.file("rules").replace("Tuesday", "Sunday")
    bo.git("pull", "-q", "--autostash", "--ff-only", check=False)
    bo.ok("resolve", "rules", "--take", "local")
    assert bo.file("rules").body == RULES.replace("Tuesday", "Sunday")


def test_stale_text_in_a_git_conflict_undoes_no_pull(wiki, clone):
    ann, bo = clone("ann"), clone("bo")
    wiki.write("Rules", RULES.replace("80", "81"))
    ann.ok("check")
    ann.file("rules").replace("81", "80")
    publish(ann)
    wiki.write("Rules", newest := RULES.replace("80", "81").replace("is on", "is off"))
    bo.ok("check")
    assert merge(bo)
    bo.ok("check")
    assert bo.file("rules").body == newest


def test_a_dropped_header_in_a_git_conflict_needs_no_person(wiki, clone):
    ann, bo = clone("ann"), clone("bo")
    ann.file("rules").write(RULES.replace("Tuesday", "Monday"))
    publish(ann)
    wiki.write("Rules", RULES.replace("is on", "is off"))
    bo.ok("check")
    assert merge(bo)
    bo.ok("check")
    assert bo.file("rules").body == RULES.replace("Tuesday", "Monday").replace("is on", "is off")


@pytest.mark.parametrize("bo_has_committed", [True, False])
def test_a_teammates_file_without_its_header_undoes_no_later_change(wiki, clone, bo_has_committed):
    ann, bo = clone("ann"), clone("bo")
    wiki.write("Rules", longer := RULES + "\nBackups run every night at two.\n")
    ann.ok("check")
    ann.file("rules").write(longer.replace("Tuesday", "Monday"))
    publish(ann)
    wiki.write("Rules", longer.replace("80", "81"))
    bo.ok("check")
    if not bo_has_committed:
        bo.git("checkout", "-q", ".")
    merge(bo)
    bo.ok("check")
    assert bo.file("rules").body == longer.replace("80", "81").replace("Tuesday", "Monday")


def test_a_fresh_clone_restores_a_deleted_file_to_the_wikis_present_text(wiki, clone):
    ann = clone("ann")
    ann.file("rules").path.unlink()
    wiki.write("Rules", RULES.replace("80", "81"))
    ann.ok("check")
    assert "port 81" in ann.file("rules").body


@pytest.fixture
def two_digests(wiki, clone):
    """Ann digested the present page and Bo the one before, and git cannot merge the two."""
    ann = clone("ann")
    ann.link("short", "wiki:Rules", "--mode", "digest")
    publish(ann)
    bo = clone("bo")
    bo.ok("check")
    bo.ok("digest", "short", "--from", "-", stdin="The port is 80.\n")
    wiki.write("Rules", RULES.replace("80", "81"))
    ann.ok("check")
    save_digest(ann.open(), "short", "The port is 81.\n", owed(ann.open(), "short").revision)
    publish(ann)
    assert merge(bo)
    bo.run("check")
    return bo


@pytest.mark.parametrize(("side", "behind"), [("local", True), ("wiki", False), ("both", False)])
def test_a_settled_digest_covers_only_what_the_chosen_text_did(two_digests, side, behind):
    two_digests.ok("resolve", "short", "--take", side)
    assert ("behind" in two_digests.findings("short")) == behind


def test_a_digest_can_cover_a_revision_that_only_its_header_names(wiki, clone):
    ann = clone("ann")
    ann.link("short", "wiki:Rules", "--mode", "digest")
    publish(ann)
    bo = clone("bo")
    bo.run("check", "--offline")
    offered = owed(bo.open(), "short").revision
    wiki.write("Rules", RULES.replace("80", "81"))
    bo.ok("check")
    save_digest(bo.open(), "short", "The port is 80.\n", offered)
    assert (bo.file("short").body, "behind" in bo.findings("short")) == ("The port is 80.\n", True)


@pytest.mark.parametrize("bo_has_digested", [True, False])
def test_a_teammates_digest_without_its_header_covers_no_later_page(wiki, clone, bo_has_digested):
    ann = clone("ann")
    ann.link("short", "wiki:Rules", "--mode", "digest")
    publish(ann)
    bo = clone("bo")
    ann.file("short").write("We listen on 80.\n")
    publish(ann)
    wiki.write("Rules", RULES.replace("80", "81"))
    bo.ok("check")
    save_digest(bo.open(), "short", "The port is 81.\n", owed(bo.open(), "short").revision)
    if not bo_has_digested:
        bo.git("checkout", "-q", ".")
    if merge(bo):
        bo.ok("resolve", "short", "--take", "wiki")
    bo.ok("check")
    assert (bo.file("short").body, "behind" in bo.findings("short")) == ("We listen on 80.\n", True)


def test_a_version_with_markers_is_never_restored(wiki, clone):
    ann = clone("ann")
    notes = ann.file("notes").write("One.\n")
    ann.set("files.notes", {})
    ann.ok("check")
    notes.write("<<<<<<< HEAD\nTwo.\n=======\nThree.\n>>>>>>> main\n")
    ann.run("check")
    notes.path.unlink()
    ann.ok("check")
    assert notes.body == "One.\n"


def test_five_teammates_converge_and_keep_every_line(wiki, clone):
    chance = random.Random(5)
    team = [clone(f"mate{n}") for n in range(5)]
    facts = ("Backups run nightly", "Grafana shows latency", "Staging resets weekly", "Kim keeps DNS", "Cache warms up")
    page = RULES + "".join(f"\n## Area {n}\n\nNothing yet.\n" for n in range(5))

    def share(mate):
        mate.ok("check")
        if merge(mate):
            mate.ok("pull")
        mate.ok("check")
        publish(mate)

    for port, n in enumerate(chance.sample(range(5), 5), 81):
        wiki.write("Rules", page.replace("80", str(port)))
        team[n].ok("check")
        team[n].file("rules").replace(f"Area {n}\n\nNothing yet", f"Area {n}\n\n{facts[n]}")
        if chance.random() < 0.4:
            share(team[n])
    for mate in team * 2:
        share(mate)
    assert len({mate.file("rules").path.read_bytes() for mate in team}) == 1
    body = team[0].file("rules").body
    assert [body.count(words) for words in (*facts, "port 85", "Use port")] == [1] * 7
