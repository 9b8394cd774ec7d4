"""One report on several repositories."""

import re

import pytest

from support.project import Project
from support.repos import Repo
from wikimem.mirror.sources.git.source import Git

pytestmark = pytest.mark.slow


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("git")


@pytest.fixture
def lead(tmp_path):
    """Somebody who is in no workspace."""
    lead = Project(tmp_path / "desk")
    lead.settings.unlink(missing_ok=True)
    return lead


def codes(workspace, name):
    [file] = [file for file in workspace["files"] if file["name"] == name]
    return {finding["code"] for finding in file["findings"]} - {"ownerless"}


def everything(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_it_says_who_is_behind_asks_once_and_changes_no_checkout(base, heir, lead, wiki, tmp_path, monkeypatch):
    base.ok("own", "rules", "Dana")
    base.share()
    heir.ok("check")
    wiki.write("Rules", "Deploy on Friday.\n\nReviews take one day.\n")
    fresh = Repo.new(tmp_path / "fresh").extend(base.url)
    fresh.ok("check")
    untouched = Repo.cloned(heir.url, tmp_path / "untouched")
    asked, fetch = [], Git.fetch
    monkeypatch.setattr(Git, "fetch", lambda self, wanted, end: asked.extend(wanted) or fetch(self, wanted, end))
    checkouts = [heir.root, fresh.root, untouched.root]
    before = [everything(root) for root in checkouts]

    places = [*map(str, checkouts), base.url]
    found = lead.ok("report", "--json", *places).json
    assert [everything(root) for root in checkouts] == before
    assert len(asked) == len({request.name for request in asked}) == 2
    assert [(one["place"], one["ok"]) for one in found["workspaces"]] == list(
        zip(places, [False, True, False, False], strict=True)
    )
    assert [codes(one, "rules") for one in found["workspaces"]] == [{"behind"}, set(), {"missing"}, {"behind"}]
    [page] = [page for page in found["pages"] if "Rules" in page["page"]]
    assert (page["places"], page["behind"]) == (places, [places[0], places[3]])
    [dana] = [group for group in found["owners"] if group["owner"] == "Dana"]
    assert {file["place"] for file in dana["files"]} == set(places)
    assert not found["ok"]

    text = lead.ok("report", *places).stdout
    assert re.findall(r"(?m)^## (.*)", text) == ["Repositories", "Owners", "Pages"]
    assert "| behind in 2 | all 4 repositories | service, platform | Dana |" in text
    assert "<h3>Dana</h3>" in lead.ok("report", "--format", "html", *places).stdout
    errors = [
        line for line in lead.ok("report", "--format", "github", *places).stdout.splitlines() if "=behind" in line
    ]
    assert [place for place in places for line in errors if f"::{place}, memory/rules.md" in line] == places[::3]


def test_a_url_is_judged_by_what_is_committed_or_else_published(base, heir, lead, wiki, monkeypatch):
    def judged():
        [one] = lead.ok("report", "--json", heir.url).json["workspaces"]
        return one["basis"], codes(one, "rules"), one["ok"]

    assert judged() == ("pages", set(), True)
    assert "Nothing is committed or published" in lead.ok("report", heir.url).stdout
    base.set("publish", "memory")
    base.share()
    base.ok("publish")
    assert judged() == ("published", set(), True)
    wiki.write("Rules", "Deploy on Friday.\n\nReviews take one day.\n")
    assert judged() == ("published", {"behind"}, False)
    base.ok("publish")
    assert judged() == ("published", set(), True)


def test_a_publisher_that_stopped_is_named(base, heir, lead, later):
    base.set("publish", "memory")
    base.share()
    base.ok("publish")
    later(days=30)
    text = lead.ok("report", heir.url).stdout
    assert "rules: unconfirmed (blocks). Its publisher last confirmed it 30d ago" in text


def test_a_place_that_cannot_be_read_stops_no_other(base, lead, tmp_path):
    (tmp_path / "plain").mkdir()
    broken = Project(tmp_path / "broken")
    broken.settings.write_text("files: [\n")
    places = ["../nowhere", "../plain", "../broken", f"file://{tmp_path}/none.git", str(base.root)]
    found = lead.ok("report", "--json", *places).json
    assert [(one["basis"], one["ok"]) for one in found["workspaces"]] == [*[("unread", False)] * 4, ("folder", True)]
    assert all(one["errors"][0]["fix"] for one in found["workspaces"][:4])
    assert not found["ok"]
    assert "4 not read" in lead.ok("report", *places).stdout


def test_settings_from_the_network_may_name_no_local_path(lead, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "pay.md").write_text("---\nowner: Payroll\n---\nSalaries.\n")
    repo = Repo.new(tmp_path / "remote")
    repo.settings.write_text(
        f"version: 1\nsources:\n  w: {{kind: folder, url: {tmp_path}/private}}\nfiles:\n  pay: {{from: 'w:pay.md'}}\n"
    )
    repo.share()
    text = lead.ok("report", repo.over_the_network()).stdout
    assert "may not be a path on this machine" in text and "Payroll" not in text
    assert "Payroll" in lead.ok("report", repo.url).stdout
