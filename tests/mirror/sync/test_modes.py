"""Digests and pointers."""

import re

import pytest

PAGE = "# Decisions\n\nOwner: @dana\n\n## Database\n\nWe use Postgres. It is dull.\n\n## Queue\n\nWe use NATS.\n"


@pytest.fixture
def digest(wiki, project):
    wiki.write("Decisions", PAGE)
    return project.link("decisions", "wiki:Decisions", "--mode", "digest")


def save(project, text):
    revision = re.search(r"revision ([\w-]+)", project.ok("digest", "decisions").output)[1]
    project.ok("digest", "decisions", "--from", "-", "--revision", revision, stdin=text)


def test_a_digest_starts_as_an_outline_and_a_saved_one_waits_for_review(project, digest):
    assert "We use Postgres." in digest.body
    assert "dull" not in digest.body
    assert "It is dull." in project.ok("digest", "decisions").stdout
    save(project, "Postgres and NATS.\n")
    assert project.findings("decisions") == {"review-due"}
    project.ok("verify", "decisions")
    project.ok("check", "--strict")


def test_a_digest_is_never_overwritten_and_blocks_only_after_its_grace(wiki, project, digest, later):
    save(project, "Postgres and NATS.\n")
    before = project.snapshot()
    for queue in ("Kafka", "Redis"):
        wiki.write("Decisions", PAGE.replace("NATS", queue))
        project.ok("check")
        later(days=4)
    assert project.run("check").exit_code == 1
    assert project.snapshot() == before
    assert "[-NATS-]{+Redis+}" in project.ok("digest", "decisions").stdout
    save(project, "Postgres and Redis.\n")
    project.ok("check")


def test_a_change_made_while_the_digest_was_being_written_is_still_owed(wiki, project, digest):
    revision = re.search(r"revision (\w+)", project.ok("digest", "decisions").stdout)[1]
    wiki.write("Decisions", PAGE.replace("NATS", "Kafka"))
    project.ok("check")
    assert project.run("digest", "decisions", "--from", "-", stdin="Postgres and NATS.\n").exit_code == 2
    assert project.run("digest", "decisions", "--from", "-", "--revision", "nope", stdin="A.\n").exit_code == 2
    project.ok("digest", "decisions", "--from", "-", "--revision", revision, stdin="Postgres and NATS.\n")
    assert "behind" in project.findings("decisions")


def test_dropping_a_digests_header_does_not_make_it_fresh(wiki, project, digest):
    save(project, "Postgres and NATS.\n")
    wiki.write("Decisions", PAGE.replace("NATS", "Kafka"))
    digest.write("Postgres and NATS, still.\n")
    project.ok("check")
    assert "behind" in project.findings("decisions")
    assert digest.document.header.stamp.parts


def test_a_written_digest_never_passes_as_an_edit_of_the_page(project, digest):
    project.link("decisions", "--mode", "mirror")
    assert digest.body == PAGE
    project.link("decisions", "--mode", "digest")
    assert digest.document.is_outline
    save(project, "Postgres and NATS.\n")
    assert project.run("link", "decisions", "--mode", "mirror").exit_code == 1
    assert (digest.body, project.findings("decisions")) == ("Postgres and NATS.\n", {"conflict"})


def test_a_pointer_lists_files_and_pages_and_follows_both(wiki, project):
    wiki.put("runbooks/db.md", "# Database\n\nOwner: @dba\n\nFail over by hand. Then call.\n")
    wiki.put("elsewhere.md", "# Not listed\n\nText.\n")
    project.file("notes").write("# Notes\n\nWhat we learnt. More.\n")
    index = project.link("index", "wiki:runbooks/*.md", "--mode", "pointer")
    assert "- [Notes](notes.md): What we learnt.\n" in index.body
    assert "- Database (`wiki:runbooks/db.md`) (owner: @dba): Fail over by hand.\n" in index.body
    assert "Not listed" not in index.body
    assert project.findings("index") == set()

    project.ok("own", "notes", "dana")
    assert "(owner: dana)" in index.body
    wiki.put("runbooks/dns.md", "# DNS\n\nLower the TTL first.\n")
    (wiki.path / "runbooks" / "db.md").unlink()
    assert project.run("check", "--no-pull").exit_code == 1
    project.ok("check")
    assert ("Lower the TTL" in index.body, "Database" in index.body) == (True, False)

    settled = project.snapshot()
    wiki.stop()
    project.ok("check")
    assert project.snapshot() == settled
