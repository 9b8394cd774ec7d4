"""What a folder and a git repository both promise about pages that are files."""

import pickle
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.looks import look, look_at_all, page, push, soon
from wikimem.config.text import MAX_BYTES, decode, encode_like
from wikimem.mirror.pages import Gone, Page, Unpushable
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import SourceError

pytestmark = pytest.mark.slow


@pytest.fixture(params=["folder", "git"])
def wiki(request, open_wiki):
    return open_wiki(request.param)


def put(wiki, files):
    if wiki.kind == "git":
        wiki.commit(files)
    else:
        for path, content in files.items():
            wiki.put(path, content)


def saved(wiki, path):
    return wiki.bytes_of(path) if wiki.kind == "git" else (wiki.path / path).read_bytes()


def test_a_page_is_named_by_path_or_title(wiki, site):
    names = {
        "source/ops/deploy.html.md.erb": [
            "source/ops/deploy",
            "source/ops/deploy.html",
            "deploy",
            "./source/ops/deploy.md",
        ],
        "Team-rules.md": ["Team rules", "team_rules", "Team-rules.md"],
        "On-call rota.-.md": ["On-call rota"],
        "Pre%2Dflight-checks%3F.md": ["Pre-flight checks?"],
        "Cafe\u0301.md": ["Café"],
        "guides/hiring/index.md": ["guides/hiring", "Hiring"],
        "Release 1.2.md": ["Release 1.2"],
        ".github/CONTRIBUTING.md": [".github/CONTRIBUTING.md"],
        "0007.md": ["Use Postgres: always"],
    }
    put(
        wiki,
        {path: f"Number {n}.\n" for n, path in enumerate(names)}
        | {"0007.md": '---\ntitle: "Use Postgres: always"\n---\nNumber 8.\n'},
    )

    for n, spellings in enumerate(names.values()):
        for name, found in look_at_all(site, spellings).items():
            assert isinstance(found, Page), name
            assert found.text.endswith(f"Number {n}.\n")
            assert found.moved_to is None


def test_a_name_that_comes_to_fit_two_pages_fails_alone(wiki, site):
    put(wiki, {"a/setup.md": "One.\n"})
    known = page(site, "Setup")
    put(wiki, {"b/setup.md": "Two.\n"})

    assert "a/setup.md, b/setup.md" in look(site, "Setup", known).problem
    assert page(site, "b/setup").text == "Two.\n"


def test_a_namesake_does_not_stand_in_for_a_path(wiki, site):
    put(wiki, {"archive/rules.md": "Old.\n"})

    assert isinstance(look(site, "rules.md"), Gone)


def test_files_as_people_save_them_read_alike_and_a_bad_one_fails_alone(wiki, site):
    text = "Порт 80.\n\n- Café\n"
    good = {
        "crlf.md": text.replace("\n", "\r\n"),
        "bom.md": text.encode("utf-8-sig"),
        "wide.md": text.encode("utf-16"),
        "unended.md": text.rstrip(),
    }
    bad = {"latin.md": b"Fine.\nCaf\xe9\n", "huge.md": b"x" * (MAX_BYTES + 1), "empty.md": "", "key.pem": "secret\n"}
    put(wiki, good | bad)

    answers = look_at_all(site, [*bad, "../outside.md", *good])

    assert {answers[name].text for name in good} == {text}
    assert "latin.md:2:" in answers["latin.md"].problem
    assert "5 MiB" in answers["huge.md"].problem
    assert "empty" in answers["empty.md"].problem
    assert "not a Markdown page" in answers["key.pem"].problem
    assert "root" in answers["../outside.md"].problem


def test_a_page_that_only_redirects_is_withdrawn(wiki, site):
    put(wiki, {"old.md": "---\nredirect_to: https://example.org/new\n---\n"})

    assert "example.org/new" in page(site, "old").declared.withdrawn


def test_a_change_in_a_partial_is_a_new_revision(wiki, site):
    put(wiki, {"a.md": "Trouble?\n\n{% include contact.md %}\n", "_includes/contact.md": "Call Ann.\n"})
    known = page(site, "a.md")
    assert "Call Ann." in known.text
    put(wiki, {"_includes/contact.md": "Call Bo.\n"})

    now = page(site, "a.md", known)

    assert "Call Bo." in now.text
    assert now.revision != known.revision


def test_owner_files_are_noticed_without_making_the_page_newer(wiki, site):
    put(wiki, {"ops/a.md": "Text.\n"})
    first = page(site, "ops/a.md")
    put(wiki, {".github/CODEOWNERS": "ops/ @ann\n"})
    second = page(site, "ops/a.md", first)
    put(wiki, {".github/CODEOWNERS": "ops/ @bo\n"})
    third = page(site, "ops/a.md", second)

    assert [found.declared.inherited for found in (first, second, third)] == [None, "@ann", "@bo"]
    assert (third.revision, third.as_of) == (first.revision, first.as_of)


def test_a_link_by_name_alone_follows_its_file_and_other_files_cause_no_conversion(wiki, site, monkeypatch):
    put(wiki, {"a.md": "See [[Ports]] and ![[map.png]].\n", "files/map.png": b"\x89PNG"})
    known = page(site, "a.md")
    put(wiki, {"ops/ports.md": "80\n"})
    known = page(site, "a.md", known)
    assert "ops/ports.md)" in known.text
    assert "files/map.png)" in known.text

    put(wiki, {"unrelated.md": "Text.\n"})
    monkeypatch.delattr("wikimem.mirror.convert.markdown.convert_markdown")
    assert page(site, "a.md", known).text == known.text


def test_a_labelled_wiki_link_leads_to_the_half_that_is_a_page(wiki, site):
    put(wiki, {"a.md": "[[Ports|the list]], [[sign it|Licence-terms#Sign]], [[Later|soon]]\n", "Ports.md": "80\n"})
    known = page(site, "a.md")
    put(wiki, {"Licence-terms.md": "Sign.\n"})
    links = re.findall(r"\[(.*?)\]\(.*?([\w.#-]+)\)", page(site, "a.md", known).text)
    assert links == [("the list", "Ports.md"), ("sign it", "Licence-terms.md#Sign"), ("soon", "Later.md")]


def test_a_link_from_the_site_s_root_is_not_misled_by_a_namesake(wiki, site):
    put(wiki, {"site/ops/a.md": "[x](/apps.html)\n", "site/apps.html.md": "All.\n", "site/mobile/apps.md": "Some.\n"})
    assert page(site, "site/ops/a.md").text.endswith("site/apps.html.md)\n")


def test_posts_old_versions_and_notes_on_the_repository_are_listed_last(wiki, site):
    asides = ["AUTHORS.md", "blog/hello.md", "events/2021/faq.md", "web/versioned_docs/v1/setup.md"]
    put(wiki, dict.fromkeys(asides, "[x](/blog/hello.md)\n") | {"docs/ops/deep/setup.md": "Words.\n"})
    first, *others = (entry.name for entry in connect(site).pages(soon()))
    assert (first, sorted(others)) == ("docs/ops/deep/setup.md", asides)


def test_an_idle_look_imports_no_converter(wiki, site):
    put(wiki, {"Team-rules.md": "See [ports](/ports).\n", "ports.md": "80\n", "CODEOWNERS": "* @ann\n"})
    script = """
import pickle, sys
from wikimem.mirror.sources import base, connect
site, known = pickle.load(sys.stdin.buffer)
assert list(connect(site).fetch([base.PageRequest("Team rules", known)], base.Deadline(60))) == [("Team rules", known)]
heavy = [name for name in sys.modules if name.startswith(("wikimem.mirror.convert", "markdown_it", "httpx"))]
assert not heavy, heavy
"""
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps((site, page(site, "Team rules"))), check=True)


def test_the_most_linked_pages_come_first_and_boilerplate_never(wiki, site):
    skipped = ["LICENSE.md", "CHANGELOG.md", "_Sidebar.md", "partials/x.md", "node_modules/y/README.md", ".trash/z.md"]
    put(
        wiki,
        dict.fromkeys(skipped, "Words.\n")
        | {
            "a.md": "[[Rules]] [p](ops/ports.md)\n",
            "ops/ports.md": "[r](../rules.md#top)\n",
            "rules.md": "# Our rules\n",
        },
    )

    listed = connect(site).pages(soon())

    assert [(entry.name, entry.links) for entry in listed] == [("rules.md", 2), ("ops/ports.md", 1), ("a.md", 0)]
    assert listed[0].title == "Our rules"


def test_a_star_stays_within_a_folder(wiki, site):
    put(wiki, dict.fromkeys(["run/a.md", "run/b.html.md.erb", "run/deep/c.md", "run/d.png"], "Text.\n"))

    def names(glob):
        return [entry.name for entry in connect(site).pages(soon(), matching=glob)]

    assert names("run/*.md") == names("run/*") == ["run/a.md", "run/b.html.md.erb"]
    assert names("run/**/*.md") == ["run/a.md", "run/b.html.md.erb", "run/deep/c.md"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_push_keeps_every_other_byte(wiki, site, encoding):
    source = "---\r\ntitle:   Rules # kept\r\n---\r\n<!-- note -->\n"
    source += "Deploy on Tuesday. See [é](b.md).\n\r\n{% comment %}x{% endcomment %}\r\nEnd"
    put(wiki, {"a.md": source.encode(encoding)})

    push(site, "a", "Tuesday", "Monday")

    assert saved(wiki, "a.md") == source.replace("Tuesday", "Monday").encode(encoding)


def test_a_push_of_a_partials_text_is_refused(wiki, site):
    put(wiki, {"a.md": "Trouble?\n\n{% include contact.md %}\n", "_includes/contact.md": "Call Ann.\n"})

    with pytest.raises(Unpushable):
        push(site, "a", "Ann", "Bo")
    assert saved(wiki, "a.md") == b"Trouble?\n\n{% include contact.md %}\n"


@pytest.mark.parametrize("name", ["../out", ".git/config", ".github/workflows/x", "team rules", "Team-rules.md/sub"])
def test_a_new_page_stays_among_the_pages_and_shadows_none(wiki, site, name):
    put(wiki, {"Team-rules.md": "Text.\n"})

    with pytest.raises((Unpushable, SourceError)):
        connect(site).create(name, "New.\n", "Publish", soon())
    assert page(site, "Team rules").text == "Text.\n"


LINES = st.lists(st.tuples(st.sampled_from(["", "a", "б", "c d"]), st.sampled_from(["\n", "\r\n", "\r"])), max_size=8)


@given(LINES, LINES, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_any_mix_of_line_ends_survives_saving(before, after, encoding):
    data = "".join(map("".join, before)).encode(encoding)
    old, new = decode(data), "\n".join(line for line, _ in after)

    assert encode_like(data, old) == data
    assert decode(encode_like(data, new)) == new
