"""`blocks_at` is the moment at which a real check starts to refuse, once the wiki has fallen silent."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from wikimem.mirror import status

PAGE = "Owner: @dana\n\nDeploy on Tuesday, after the tests have passed and somebody has read the change.\n"
HOUR, DAY = 3600, 86400


@pytest.fixture(autouse=True)
def rules(wiki, project):
    wiki.write("Rules", PAGE)
    return project.link("rules", "wiki:Rules")


@pytest.fixture
def blocks_in(wiki, project, later):
    """Return the seconds that the report gives `rules`, after holding them against a check just before and after."""

    def checked(flags):
        file = next(f for f in project.run("check", "--json", *flags).json["files"] if f["name"] == "rules")
        return any(finding["blocking"] for finding in file["findings"]), file["blocks_at"]

    def measure(*flags):
        wiki.stop()
        is_blocked, told = checked(flags)
        assert not is_blocked
        if told is None:
            later(days=3650)
            assert checked(flags) == (False, None)
            return None
        at = datetime.fromisoformat(told).timestamp()
        left = at - time.time()
        later(seconds=left - 60)
        assert checked(flags) == (False, told)
        later(seconds=at - time.time() + 1)
        assert checked(flags) == (True, None)
        return pytest.approx(left, abs=120)

    return measure


def test_a_mirror_blocks_at_the_end_of_max_age(later, blocks_in):
    later(hours=10)
    assert blocks_in() == 62 * HOUR


def test_the_stalest_of_several_sources_decides(open_wiki, project, later, blocks_in):
    other = open_wiki("folder")
    other.write("Ports", "Port 80.\n")
    project.set("sources.other", {"kind": "folder", "url": other.url})
    project.link("rules", "wiki:Rules", "other:Ports")
    other.stop()
    later(hours=30)
    project.ok("check")
    assert blocks_in() == 42 * HOUR


@pytest.mark.parametrize(("max_age", "left"), [("30d", 2 * DAY), ("1d", DAY)])
def test_a_digest_blocks_at_the_end_of_its_grace_unless_max_age_ends_first(
    wiki, project, later, blocks_in, max_age, left
):
    project.link("rules", "wiki:Rules", "--mode", "digest")
    project.ok("digest", "rules", "--from", "-", stdin="Deploy on Tuesday.\n")
    project.set("files.rules.max_age", max_age)
    wiki.write("Rules", PAGE.replace("Tuesday", "Friday"))
    project.ok("check")
    later(days=5)
    project.ok("check")
    assert blocks_in() == left


def test_a_waived_finding_blocks_when_the_waiver_ends(wiki, project, rules, blocks_in):
    rules.replace("Tuesday", "Monday")
    wiki.write("Rules", PAGE.replace("Tuesday", "Friday"))
    project.run("check")
    project.ok("allow", "--for", "8h")
    assert blocks_in() == 8 * HOUR


def test_a_waived_finding_that_the_check_will_mend_sets_no_deadline(wiki, project, blocks_in):
    wiki.write("Rules", PAGE.replace("Tuesday", "Friday"))
    project.run("check", "--no-pull")
    project.ok("allow", "--for", "8h")
    foreseen = datetime.fromisoformat(project.report("rules")["blocks_at"]).timestamp() - time.time()
    assert foreseen == blocks_in() == 72 * HOUR


@pytest.mark.parametrize("flags", [("--strict",), ("--block-on", "review-due")])
def test_a_review_counts_where_it_blocks(project, blocks_in, flags):
    project.set("files.rules.review_every", "2d")
    assert blocks_in(*flags) == 2 * DAY


def test_a_review_date_on_the_page_counts_too(wiki, project, blocks_in):
    day = (datetime.now(UTC) + timedelta(days=20)).date()
    wiki.write("Rules", f"---\nreview_by: {day}\n---\n{PAGE}")
    project.ok("pull")
    assert status(project.open()).files[0].review_at.date() == day
    assert 19 * DAY < blocks_in("--block-on", "review-due").expected < 21 * DAY


def test_a_files_own_block_on_is_followed(project, blocks_in):
    project.set("files.rules.review_every", "9d")
    project.set("files.rules.block_on", ["review-due"])
    assert blocks_in() == 9 * DAY


def test_nothing_that_only_warns_has_a_deadline(blocks_in):
    assert blocks_in("--block-on", "conflict") is None


def test_a_local_file_never_blocks(project, blocks_in):
    project.ok("unlink", "rules")
    assert blocks_in() is None
