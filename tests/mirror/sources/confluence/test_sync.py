"""A workspace that mirrors a fake Confluence."""

import pytest

from fakes.confluence import include
from wikimem.mirror import check, open_workspace


class Mirror:
    def __init__(self, wiki, root):
        self.wiki, self.root = wiki, root

    def link(self, *references):
        files = "".join(f'  page{n}: {{from: "wiki:{each}", owner: dana}}\n' for n, each in enumerate(references))
        source = f'{{kind: {self.wiki.kind}, url: "{self.wiki.url}"}}'
        (self.root / "wikimem.yaml").write_text(f"version: 1\nsources:\n  wiki: {source}\nfiles:\n{files}")
        assert self.check().ok

    def check(self):
        self.wiki.requests.clear()
        return check(open_workspace(self.root))

    @property
    def text(self):
        return (self.root / "memory" / "page0.md").read_text(encoding="utf-8")


@pytest.fixture(params=["confluence", "confluence-dc"])
def mirror(request, open_wiki, tmp_path):
    return Mirror(open_wiki(request.param), tmp_path)


def test_a_check_of_fifty_unchanged_pages_is_one_request(mirror):
    mirror.link(*(mirror.wiki.write(f"Page {n}", f"Text {n}.") for n in range(50)))

    assert mirror.check().ok
    assert len(mirror.wiki.requests) == 1


def test_a_lagging_reply_never_rolls_the_file_back(mirror):
    mirror.link(mirror.wiki.write("Rules", "Port 80."))
    mirror.wiki.write("Rules", "Port 81.")
    mirror.check()
    pulled = mirror.text
    mirror.wiki.behind = 1

    mirror.check()

    assert "Port 81." in pulled
    assert mirror.text == pulled


def test_an_edit_of_an_included_page_reaches_the_file(mirror):
    mirror.wiki.write("B", "Call Ann.")
    mirror.link(mirror.wiki.store("A", include("B")))
    mirror.wiki.write("B", "Call Bo.")

    assert mirror.check().ok
    assert mirror.text.endswith("\nCall Bo.\n")


def test_a_revoked_token_fails_the_source_and_nothing_is_gone(mirror):
    mirror.link(mirror.wiki.write("Rules", "Port 80."))
    before = mirror.check()
    mirror.wiki.revoked = True

    report = mirror.check()

    assert "wikimem login wiki" in repr(report.sources)
    assert not report.files[0].findings
    assert report.files[0].checked_at == before.files[0].checked_at


def test_an_image_with_a_new_signature_changes_no_text(mirror):
    image = '<ac:image><ri:url ri:value="https://files.example.org/a.png?X-Amz-Signature={}" /></ac:image>'
    mirror.link(mirror.wiki.store("Racks", image.format("aaa111")))
    before = mirror.text
    mirror.wiki.store("Racks", image.format("bbb222"))

    assert mirror.check().ok
    assert mirror.text == before
    assert before.endswith("![](https://files.example.org/a.png)\n")
