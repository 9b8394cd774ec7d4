import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikimem.agent.search import search
from wikimem.agent.search.passages import LONGEST, passages, readable

NOTE = """---
owner: dana
---
# Staging

The proxy restarts
every night.

- Alpha item
  - nested bravo
- Charlie item

| Service | Port |
|---------|------|
| billing |   8443 |
| search  | 9200 |

```sh
make delta
```

> quoted echo

[foxtrot]: https://example.org/f

## Golf

## Empty

| Hotel |
|---|
"""


@pytest.mark.parametrize(
    ("query", "line", "text"),
    [
        ("restarting proxies", 6, "The proxy restarts\nevery night."),
        ("alpha", 9, "Alpha item"),
        ("bravo", 10, "nested bravo"),
        ("billing port", 15, "| billing | 8443 |"),
        ("delta", 19, "make delta"),
        ("echo", 22, "quoted echo"),
        ("foxtrot", 24, "[foxtrot]: https://example.org/f"),
        ("hotel", 30, "| Hotel |"),
    ],
)
def test_a_hit_is_one_block_with_its_line_and_owner(project, find, query, line, text):
    project.file("infra/staging").write(NOTE)
    hit = find(query)[0]
    assert (hit["path"], hit["line"], hit["text"]) == ("memory/infra/staging.md", line, text)
    assert (hit["owner"], hit["stale"]) == ("dana", False)


@pytest.mark.parametrize("link", ["[docs{n}]: {url}", "[docs{n}]({url})"])
def test_a_list_of_links_is_found_by_its_addresses_but_ranks_below_prose(project, find, link):
    url = "https://example.org/pull-requests/with-pull-requests/about-pull-requests"
    project.file("a/links").write("".join(link.format(n=n, url=url) + "\n" for n in range(3)))
    project.file("a/prose").write("Keep a pull request small, so that one person can review it in an hour.\n")
    project.file("a/other").write("".join(f"Some other fact of number {n}.\n\n" for n in range(9)))
    assert [hit["path"] for hit in find("pull requests")] == ["memory/a/prose.md", "memory/a/links.md"]


def test_an_empty_heading_is_no_hit(project, find):
    project.file("a/b").write(NOTE)
    assert not find("golf")


def test_a_neighbour_alone_is_no_hit(project, find):
    project.file("a/b").write(NOTE)
    assert [hit["text"] for hit in find("charlie")] == ["Charlie item"]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("сертификаты", "Срок сертификата истёк."),
        ("ИСТЕК", "Срок сертификата истёк."),
        ("数据库", "测试数据库的端口是五千。"),
        ("猫", "我的猫很好。"),
        ("サーバー", "本番サーバーは東京です。"),
        ("서버", "운영 서버는 서울에 있다."),
        ("redis", "我们用Redis做缓存。"),
        ("cafe", "The Café opens."),
        ("retry count", "Raise `maxRetryCount`."),
        ("MAX_AGE", "Set max_age low."),
        ("who", "Who knows."),
        ("डेटाबेस", "डेटाबेस बंद है।"),
    ],
)
def test_words_are_found_in_any_form_and_script(project, find, query, text):
    project.file("a/b").write(f"Nothing else.\n\n{text}\n")
    assert [hit["text"] for hit in find(query)] == [text]


@pytest.mark.parametrize("query", ['"port', "port*", "NOT port", "own: port", "NEAR(port", "{a}:port^", "port'; --"])
def test_a_query_is_only_ever_text(project, find, query):
    project.file("a/b").write("The port is 80.\n")
    assert [hit["text"] for hit in find(query)] == ["The port is 80."]


def test_any_query_is_answered(project):
    project.file("a/b").write(NOTE)
    workspace = project.open()

    @given(st.text(st.characters(), min_size=1))
    def ask(noise):
        assert search(workspace, f"bravo {noise}", limit=50, meaning="never")

    ask()


@given(st.lists(st.sampled_from(["", "- ", "  - ", "> ", "1. ", "## ", "    ", "| "]), max_size=20))
def test_every_word_but_a_headings_is_in_a_passage(starts):
    text = "".join(f"{start}w{n}x\n" + "\n" * (n % 2) for n, start in enumerate(starts))
    found = passages(readable(text))
    for n, start in enumerate(starts):
        assert start == "## " or any(f"w{n}x" in passage.text for passage in found)
    for passage in found:
        assert passage.text.split()[0] in text.split("\n")[passage.line - 1]


def test_a_huge_block_is_cut_and_keeps_its_lines(project, find):
    project.file("a/b").write("".join(f"line number{n} of a log\n" for n in range(2000)))
    (hit,) = find("number1234")
    assert len(hit["text"]) <= LONGEST
    assert hit["text"].startswith(f"line number{hit['line'] - 1} ")


def test_of_equal_hits_the_newest_is_first(project, find):
    for day in ("2026-03-02", "2026-03-09", "2026-03-05"):
        project.file(day).write("- Backup failed.\n")
    assert [hit["path"][7:17] for hit in find("backup", "--limit", "2")] == ["2026-03-09", "2026-03-05"]


def test_the_command_prints_hits_and_says_when_there_are_none(project):
    project.file("a/b").write("The \x1b[31mport is 80.\n")
    assert project.ok("search", "--words", "port").stdout == "memory/a/b.md:1  a\n  The port is 80.\n\n"
    nothing = project.ok("search", "--words", "zebra")
    assert nothing.stdout == ""
    assert nothing.stderr.startswith("note: Only the linked pages of wiki were searched.")
    assert nothing.stderr.endswith("\nNothing found.\n")
    assert project.ok("search", "--words", "--json", "?!").json == {"version": 1, "hits": []}
    assert project.run("search", " ").exit_code == 2


def test_a_row_is_shown_without_its_empty_cells_and_their_columns(project, find):
    project.file("shop/tasks").write(
        "| Task | Status | Owner | Due | ID |\n|---|---|---|---|---|\n| Feed the a\\|b walrus | | kim |  |\n| | |\n"
    )
    [hit] = find("walrus")
    assert (hit["text"], hit["heading"]) == ("| Feed the a\\|b walrus | kim |", "shop > | Task | Owner |")
