import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.edits import measure, share
from wikimem.config.errors import InputError
from wikimem.mirror.convert.clean import finish
from wikimem.mirror.pages import Unpushable
from wikimem.mirror.sources.dokuwiki.convert import convert_dokuwiki, dokuwiki_to_markdown
from wikimem.mirror.sources.dokuwiki.dialect import DokuWikiDialect
from wikimem.mirror.sources.dokuwiki.links import Links
from wikimem.mirror.splice.blocks import parse, same_document
from wikimem.mirror.splice.prove import compose, splice

LINKS = Links("https://w.example/", "team:rules")
PAGE = "https://w.example/doku.php?id="
MEDIA = "https://w.example/lib/exe/fetch.php?media="


def markdown(source):
    return dokuwiki_to_markdown(source, LINKS)


def pushed(source, new):
    dialect = DokuWikiDialect(LINKS)
    return splice(source, markdown(source), new, dialect, dialect.renderer(source))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("====== Rules ======\n== **Small** ==", "# Rules\n\n##### \\*\\*Small\\*\\*"),
        ("**a** //b// __c__ <del>d</del> x<sup>2</sup>", "**a** *b* <u>c</u> ~~d~~ x<sup>2</sup>"),
        ("**Note:**read ** this **", "<b>Note:</b>read  **this**"),
        ("one\\\\ two\n# three\n1. four", "one<br>two\n\\# three\n1\\. four"),
        ("  * a\n    - b\n    - c\n        * d\n  * e", "- a\n  1. b\n  2. c\n     - d\n- e"),
        ("  - Run <code sh>\nls\n</code> now\n  - Done", "1. Run\n\n   ```sh\n   ls\n   ```\n\n   now\n2. Done"),
        ("<file yaml app.yml>\na: 1\n\nb: ```\n</file>", "`app.yml`:\n\n````yaml\na: 1\n\nb: ```\n````"),
        ('<code - [enable_line_numbers="true"]>x</code>', "```\nx\n```"),
        ("Run:\n  make\n    * all", "Run:\n\n```\nmake\n  * all\n```"),
        ("> a\n>> b\n\n> c", "> a\n>\n> > b\n\n> c"),
        (
            "^ A ^ B ^\n| x | Kim |\n| y | ::: |\n| z ||",
            "| A | B |\n| --- | --- |\n| x | Kim |\n| y | Kim |\n| z | z |",
        ),
        ("^ Owner | ''a|b'' [[x|y]] |", f"|  |  |\n| --- | --- |\n| Owner | `a\\|b` [y]({PAGE}team:x) |"),
        ("^ A ^\n| <code>a\nb</code> |", "| A |\n| --- |\n| `a`<br>`b` |"),
        ("[[Run Book#On call|go]] [[..:top]]", f"[go]({PAGE}team:run_book#on_call) [top]({PAGE}top)"),
        ("[[ops:]] [[~sub]]", f"[ops]({PAGE}ops:) [sub]({PAGE}team:rules:sub)"),
        ("[[wp>Git]] [[jira>OPS-1|bug]]", "[Git](https://en.wikipedia.org/wiki/Git) bug (jira>OPS-1)"),
        ("[[\\\\host\\share|files]]", "files (`\\\\host\\share`)"),
        ("See https://a.example/x__y__z, //now//.", "See <https://a.example/x__y__z>, *now*."),
        ("{{a.png?20|Map}} {{:b.pdf}}", f"![Map]({MEDIA}team:a.png) [b.pdf]({MEDIA}b.pdf)"),
        ("[[x|{{a.png}}]]", f"[![]({MEDIA}team:a.png)]({PAGE}team:x)"),
        ("Yes((Ask **Kim**.)) (or no)", "Yes[^1] (or no)\n\n[^1]: Ask **Kim**."),
        ("<note warning>\nStop.\n\n  * a\n</note>\nGo.", "> **Warning:** Stop.\n>\n> - a\n\nGo."),
        ("<WRAP round tip>A</WRAP><WRAP half>B <wrap em>C</wrap></WRAP>", "> **Tip:** A\n\nB C"),
        ("A <wrap hide>secret</wrap>B", "A B"),
        ("<hidden Details>\nText\n</hidden>", "**Details** Text"),
        ("  * <todo @kim>Ship</todo>\n  * <todo #kim:2026-01-01>Test</todo>", "- [ ] (@kim) Ship\n- [x] Test"),
        ("{{page>ops:ports&noheader}}", f"[Included page: ops:ports]({PAGE}ops:ports)"),
        ("~~NOTOC~~\n{{gallery>:pics}}", f"[Not converted: gallery :pics]({PAGE}team:rules)"),
        ("<html><script>x()</script></html> <host>", "`<script>x()</script>` \\<host>"),
        ("[[javascript://x|a]] %%![b](c)%%", "a (javascript://x) ![b\\](c)"),
    ],
)
def test_markup_becomes_markdown(source, expected):
    assert markdown(source) == expected + "\n"


@pytest.mark.parametrize(
    "command",
    [
        "git push --force",
        'echo "it\'s" -> 640x480 ... (c) FIXME :-)',
        "rm -rf src/**/*.pyc test/**/*.pyc",
        "python pkg/__init__.py",
        "git clone ssh://a/b ssh://c/d",
        "helm get {{ .Values.name }}",
    ],
)
@pytest.mark.parametrize("form", ["{}", "''{}''", "''%%{}%%''", "  {}", "<code>\n{}\n</code>", "| ''{}'' |"])
def test_a_command_comes_through_as_typed(command, form):
    assert parse(markdown(form.format(command)))[-1].text == command


def test_a_page_declares_its_title_owner_and_withdrawal():
    page = convert_dokuwiki("====== Rules ======\n\n**Owner:** dana\n", LINKS)
    assert (page.title, page.declared.owner) == ("Rules", "dana")
    assert convert_dokuwiki("~~REDIRECT>:new~~", LINKS).declared.withdrawn == f"it redirects to {PAGE}new"


MARKS = "** // __ '' %% [[ ]] {{ }} (( )) | ^ ::: == <code> </code> <note> </note> <del> </del>"
MARKS += " ` * _ \\ < > # - ! [ ] ( ) &"
SOUP = st.lists(
    st.sampled_from([*MARKS.split(), " ", " ", "\n", "\n\n", "\n  * ", "\n  ", "\n> ", "word", "é"]), max_size=25
)


@given(SOUP)
def test_any_source_gives_finished_markdown(parts):
    text = markdown("".join(parts))
    assert finish(text) == text


@given(SOUP)
def test_nowiki_text_stays_text(parts):
    text = " ".join("".join(parts).split())
    blocks = parse(markdown(f"<nowiki>{text}</nowiki>"))
    assert [(block.kind, block.cells) for block in blocks] == ([("paragraph", (((text, ()),),))] if text else [])


def calls(source):
    count = 0

    def counted(*_):
        nonlocal count
        count += 1

    sys.setprofile(counted)
    try:
        markdown(source)
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("unit", ["[[", "{{a", "''%%", "<code>", "((", "**a//b", "<note>x</note>", "|a", "  * a\n"])
def test_work_grows_in_step_with_the_page(unit):
    assert calls(unit * 1000) < 2.2 * calls(unit * 500)


@pytest.mark.parametrize(
    ("unit", "limit"), [("**a", "marks"), ("//a", "marks"), ("](", "marks"), ("a\n", "lines"), ("a" * 40, "5 MiB")]
)
def test_a_page_over_a_limit_is_refused_by_name(unit, limit):
    with pytest.raises(InputError, match=limit):
        markdown(unit * 160_000)


def test_a_merged_cell_cannot_multiply_a_page_without_limit():
    with pytest.raises(InputError, match="5 MiB"):
        markdown("| " + "x" * 100_000 + " " + "|" * 1000)


SOURCE = """\
====== Deploys ======
~~NOTOC~~

Deploy on **Tuesday** after the [[Run Book|review]], see [[Ports]]((Kept by Kim.)) and ''make all''.

Mind the <color red>cache</color> here. {{map.png?200|Map}}

   * Build the image
   * <todo @kim>Push it</todo>
     - Stage first

^ Service ^ On call ^ Port ^
^ api     | Kim     | 80   |
^ web     | :::     |      |
| both parts || 25 |

<code bash>
make build
make push
</code>

  ls -l
  pwd

<note tip>
Ask early.
</note>

The end.
"""


@pytest.mark.parametrize(
    ("old", "new", "was", "now"),
    [
        ("Tuesday", "Friday", "Tuesday", "Friday"),
        ("The end", "The *very* end", "The end", "The //very// end"),
        ("[Ports]", "[the ports]", "[[Ports]]", "[[Ports|the ports]]"),
        ("[review]", "[audit]", "|review", "|audit"),
        ("by Kim", "by Bo", "by Kim", "by Bo"),
        ("cache", "disk", "cache", "disk"),
        ("Map", "Plan", "Map", "Plan"),
        ("make all", "make all --force", "make all", "make all %%--force%%"),
        ("The end", "The end // or not", "The end", "The end %%//%% or not"),
        ("The end", "The {{end.png}}", "The end", "The %%{{%%end.png}}"),
        ("The end", f"The [end]({PAGE}ops:end)", "The end", "The [[:ops:end|end]]"),
        ("- [ ]", "- [x]", "@kim>", "@kim #>"),
        ("the image\n", "the image\n- Sign it\n", "the image\n", "the image\n   * Sign it\n"),
        ("first\n", "first\n  2. Go live\n", "first\n", "first\n     - Go live\n"),
        ("- Build the image\n", "", "   * Build the image\n", ""),
        ("| Kim |", "| Bo |", "| Kim ", "| Bo "),
        ("both parts", "all parts", "both parts", "all parts"),
        ("Kim |  |", "Kim | 443 |", "|      |", "| 443  |"),
        ("80", "80 \\| 81", "80", "80 %%|%% 81"),
        ("25 |\n", "25 |\n| db | Al | 5 |\n", "25 |\n", "25 |\n| db | Al | 5 |\n"),
        ("make build\n", "make build\n  make **test**\n", "make build\n", "make build\n  make **test**\n"),
        ("ls -l\n", "ls -l\ncd ..\n", "ls -l\n", "ls -l\n  cd ..\n"),
        ("```bash\nmake build\nmake push\n```\n\n", "", "<code bash>\nmake build\nmake push\n</code>\n\n", ""),
        ("early.\n", "early.\n>\n> Ask twice.\n", "early.\n", "early.\n\nAsk twice.\n"),
        ("The end.", "## Last\n\nThe end.", "The end.", "===== Last =====\n\nThe end."),
    ],
)
def test_an_edit_changes_only_its_own_source(old, new, was, now):
    assert pushed(SOURCE, markdown(SOURCE).replace(old, new)) == SOURCE.replace(was, now)


@pytest.mark.parametrize(
    ("old", "new", "problem", "line"),
    [
        ("api | Kim", "api | Bo", 'table "Service | On call | Port"', "| api | Bo | 80 |"),
        ("web | Kim", "web | Bo", 'table "Service | On call | Port"', "| web | Bo |  |"),
        ("parts | both", "parts | all", "merged cell", "| both parts | all parts | 25 |"),
        ("Tip:", "Hint:", "generates", "> **Hint:** Ask early."),
        (f"Mind the cache here. ![Map]({MEDIA}team:map.png)\n\n", "", "would be lost", "Mind the cache here."),
    ],
)
def test_an_edit_that_would_cost_markup_is_refused(old, new, problem, line):
    with pytest.raises(Unpushable, match=re.escape(problem)) as refusal:
        pushed(SOURCE, markdown(SOURCE).replace(old, new))
    assert refusal.value.line.startswith(line)


@pytest.mark.parametrize(
    ("source", "new", "problem"),
    [("  - One\n  - Two\n", "4. One\n5. Two\n", "first number"), ("> A\n> B\n", "> A\n\n> B\n", "split")],
)
def test_an_edit_without_new_words_is_not_dropped_in_silence(source, new, problem):
    with pytest.raises(Unpushable, match=problem):
        pushed(source, new)


def test_a_slash_beside_a_slash_does_not_start_italics():
    assert pushed("Use a/b.\n", "Use a//b.\n") == "Use a/%%/%%b.\n"


def test_no_one_word_edit_damages_a_page():
    tally = measure(SOURCE, markdown(SOURCE), lambda new: pushed(SOURCE, new), count=200)
    assert not tally["damaged"]
    assert share(tally) > 0.8  # The rest are single copies of merged cells, and labels.


@given(st.data())
def test_any_edit_is_proved_or_refused_and_keeps_what_is_unseen(data):
    lines = markdown(SOURCE).split("\n")
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(lines) - 1))
        cut = data.draw(st.integers(0, len(lines[at])))
        typed = lines[at][:cut] + "".join(data.draw(SOUP)[:3]) + lines[at][cut + data.draw(st.integers(0, 9)) :]
        lines[at : at + 1] = data.draw(st.sampled_from([[], [typed], [lines[at], typed]]))
    new = "\n".join(lines)
    try:
        result = pushed(SOURCE, new)
    except Unpushable as refusal:
        assert refusal.line in (new + "\n" + markdown(SOURCE)).split("\n")
    else:
        assert [block.key for block in parse(markdown(result))] == [block.key for block in parse(new)]
        assert all(kept in result for kept in ("~~NOTOC~~", "<color red>", "?200", "<note tip>", "</note>"))


def test_a_new_page_reads_back_as_it_was_written():
    text = (
        "# Traps\n\nRun `git push --force` on **[main](https://git.example/)** // twice, in \\<dir>.\n\n"
        "1. One\n   - [x] Two\n\n     ```sh\n     ls\n     ```\n2. Three\n\n"
        "> Quoted\n\n| A | B |\n|---|---|\n| a\\|b | |\n\n---\n"
    )
    dialect = DokuWikiDialect(LINKS)
    source = compose(text, dialect, dialect.renderer(""))
    assert same_document(markdown(source), text)
    assert "''%%git push --force%%''" in source
    with pytest.raises(Unpushable) as refusal:
        compose("Fine.\n\n###### Too deep\n", dialect, dialect.renderer(""))
    assert refusal.value.line == "###### Too deep"
