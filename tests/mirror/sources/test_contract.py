"""What every kind of source promises. Each module in tests/wikis/ with a `started` takes part."""

import json
from pathlib import Path

import pytest

from support.looks import look_at_all, soon
from support.servers import Loopback, Response
from wikimem.config.refs import EVERYTHING
from wikimem.config.text import normalize
from wikimem.mirror.pages import Gone, Page, Unpushable
from wikimem.mirror.sources import connect, module_of
from wikimem.mirror.sources.base import (
    Authenticating,
    Browsable,
    PageChanged,
    PageRequest,
    SignInError,
    SourceError,
    Versioned,
    Writable,
)

DRIVERS = sorted((Path(__file__).parents[2] / "wikis").glob("[a-z]*.py"))
KINDS = [path.stem.replace("_", "-") for path in DRIVERS if "\ndef started(" in path.read_text(encoding="utf-8")]
WRITABLE = {"folder", "git", "mediawiki", "dokuwiki", "confluence", "confluence-dc", "notion"}
RULES = "Deploy on Tuesday. Ask first.\n\n## Ports\n\n- Web is 80.\n- Mail is 25.\n\nCall the desk when in doubt.\n"


class Reader:
    """Looks as separate runs do: with a new connection each time, and a memo that went through JSON."""

    def __init__(self, wiki, site):
        self.wiki, self.site = wiki, site

    @property
    def source(self):
        return connect(self.site)

    def answers(self, *wanted):
        pairs = list(self.source.fetch(wanted, soon()))
        assert sorted(name for name, _ in pairs) == sorted(want.name for want in wanted)
        return dict(pairs)

    def look(self, name, known=None, **options):
        if known:
            known = known._replace(memo=json.loads(json.dumps(dict(known.memo))))
            options["id"] = known.id
        return self.answers(PageRequest(name, known, **options))[name]

    def page(self, name, known=None, **options):
        page = self.look(name, known, **options)
        assert isinstance(page, Page), page
        return page

    def failure(self, name, known):
        """The error of a look that must not answer, whether it is raised or yielded."""
        try:
            answer = self.look(name, known)
        except SourceError as error:
            answer = error
        assert isinstance(answer, SourceError), answer
        assert answer.problem.endswith(".")
        assert answer.fix
        return answer


def body(page):
    return normalize(page.text.partition("\n")[2]) if page.text.startswith("# ") else page.text


def header(page):
    return page.text, page.revision, page.id, page.sequence, page.as_of, page.declared


@pytest.fixture
def reader(request, open_wiki, site_of):
    wiki = open_wiki(request.param)
    return Reader(wiki, site_of(wiki))


every_kind = pytest.mark.parametrize("reader", KINDS, indirect=True)
writable_kinds = pytest.mark.parametrize("reader", [kind for kind in KINDS if kind in WRITABLE], indirect=True)


def needs(reader, ability):
    if not isinstance(reader.source, ability):
        pytest.skip(f"{reader.site.kind} is not {ability.__name__}")


@every_kind
def test_a_page_comes_as_markdown_and_a_change_is_seen_at_once(reader):
    name = reader.wiki.write("Team rules", RULES)
    first = reader.page(name)
    assert body(first) == RULES
    assert first.title
    assert first.revision
    assert first.moved_to is None
    assert first.as_of is None or first.as_of.tzinfo

    reader.wiki.write("Team rules", RULES.replace("80", "81"))  # The same size, and likely the same second.
    second = reader.page(name, first)
    assert body(second) == RULES.replace("80", "81")
    assert header(reader.page(name, second)) == header(second)


@every_kind
def test_an_unchanged_page_gives_the_same_bytes_on_every_machine(reader, tmp_path):
    name = reader.wiki.write("Team rules", RULES)
    first = reader.page(name)
    reader.wiki.write("Decisions", "We use Postgres.\n")
    teammate = Reader(reader.wiki, reader.site._replace(cache=tmp_path / "teammate"))

    assert header(reader.page(name, first)) == header(first)
    assert header(teammate.page(name)) == header(first)


@every_kind
def test_a_reread_does_not_trust_the_known_text(reader):
    name = reader.wiki.write("Team rules", RULES)
    stale = reader.page(name)._replace(text="Deploy on Friday.\n")

    assert body(reader.page(name, stale, reread=True)) == RULES


@every_kind
def test_non_latin_titles_and_text_survive(reader):
    text = "Выкатываем во вторник.\n\n## 連絡先\n\n- Café opens at 9 🚀\n- שלום\n"

    assert body(reader.page(reader.wiki.write("Правила команды", text))) == text


@every_kind
def test_a_deleted_page_is_gone_while_the_others_answer(reader):
    names = [reader.wiki.write(title, f"All about {title}.\n") for title in ("Alpha", "Beta", "Gamma")]
    known = reader.answers(*map(PageRequest, names))
    reader.wiki.delete("Beta")
    reader.wiki.write("Gamma", "News about Gamma.\n")

    alpha, beta, gamma = map(reader.answers(*(PageRequest(n, known[n], id=known[n].id) for n in names)).get, names)

    assert body(alpha) == "All about Alpha.\n"
    assert isinstance(beta, Gone)
    assert beta.reason
    assert body(gamma) == "News about Gamma.\n"


@every_kind
def test_a_renamed_page_is_followed(reader):
    if not hasattr(reader.wiki, "rename"):
        pytest.skip(f"{reader.site.kind} cannot follow a rename")
    name = reader.wiki.write("Team rules", RULES)
    known = reader.page(name)
    reader.wiki.rename("Team rules", "House rules")

    moved = reader.page(name, known)
    assert body(moved) == RULES
    assert body(reader.page(moved.moved_to or name)) == RULES

    reader.wiki.write("House rules", RULES.replace("Tuesday", "Friday"))
    assert "Friday" in reader.page(name, moved).text


@every_kind
def test_an_outage_is_an_error_and_never_gone_or_confirmed(reader):
    name = reader.wiki.write("Team rules", RULES)
    known = reader.page(name)

    reader.wiki.stop()
    reader.failure(name, known)

    reader.wiki.start()
    assert header(reader.page(name, known)) == header(known)


@every_kind
def test_a_revoked_sign_in_is_an_error_that_names_login(reader, monkeypatch):
    needs(reader, Authenticating)
    name = reader.wiki.write("Team rules", RULES)
    known = reader.page(name)
    tokens = {key: value for key, value in reader.wiki.env.items() if key.startswith("WIKIMEM_TOKEN_")}
    assert tokens
    assert reader.source.login_help()
    for variable, good in tokens.items():
        wrong = good[:-4] + "0000"
        with pytest.raises(SignInError):
            reader.source.whoami(wrong, soon())
        monkeypatch.setenv(variable, wrong)
        assert reader.source.whoami(good, soon())

    error = reader.failure(name, known)

    assert isinstance(error, SignInError)
    assert "wikimem login" in error.fix
    assert wrong not in error.problem + error.fix


@every_kind
def test_a_pasted_address_names_its_page(reader):
    reader.wiki.write("Team rules", RULES)
    locate = module_of(reader.site.kind).locate

    found = locate(reader.wiki.page_url("Team rules"), reader.site, soon())

    assert found.kind == reader.site.kind
    assert body(reader.page(found.page)) == RULES
    with Loopback(lambda _: Response(404)) as other:
        assert locate(f"{other.url}/elsewhere/Team_rules", reader.site, soon()) is None


@every_kind
def test_listed_and_found_names_are_references(reader):
    needs(reader, Browsable)
    reader.wiki.write("Team rules", RULES)
    reader.wiki.write("Decisions", "We use Postgres.\n")

    for listed in (reader.source.pages(soon()), reader.source.search("rules", soon())):
        answers = reader.answers(*(PageRequest(entry.name) for entry in listed))
        assert RULES in [body(page) for page in answers.values() if isinstance(page, Page)]
    assert len(reader.source.pages(soon(), matching="**")) >= 2
    assert reader.source.pages(soon(), matching="Nothing like it*") == []


@every_kind
def test_a_listing_names_every_page_and_a_stamp_never_hides_an_edit(reader):
    def listing():
        listed = list(reader.source.listing(EVERYTHING, soon()))
        pages = reader.answers(*(PageRequest(entry.name, id=entry.id) for entry in listed))
        return {body(pages[entry.name]): entry for entry in listed if isinstance(pages[entry.name], Page)}

    for title in ("Alpha", "Beta", "Правила"):
        reader.wiki.write(title, f"All about {title}.\n")
    before = listing()
    reader.wiki.write("Alpha", "All about Omega.\n")  # The same size, and likely the same second.
    reader.wiki.delete("Beta")
    after = listing()

    assert before.keys() - after.keys() == {"All about Alpha.\n", "All about Beta.\n"}
    assert after["All about Правила.\n"] == before["All about Правила.\n"]
    old, new = before["All about Alpha.\n"], after["All about Omega.\n"]
    assert new.name == old.name
    assert new.stamp != old.stamp or not new.stamp
    assert list(reader.source.listing("Nothing", soon())) == []


@every_kind
def test_a_listing_that_fails_raises_and_is_never_empty(reader, monkeypatch):
    reader.wiki.write("Team rules", RULES)
    reader.wiki.stop()
    with pytest.raises(SourceError):
        list(reader.source.listing(EVERYTHING, soon()))

    reader.wiki.start()
    if isinstance(reader.source, Authenticating):
        for variable, good in reader.wiki.env.items():
            monkeypatch.setenv(variable, good[:-4] + "0000")
        with pytest.raises(SignInError):
            list(reader.source.listing(EVERYTHING, soon()))


@every_kind
def test_an_earlier_revision_gives_its_own_text(reader):
    needs(reader, Versioned)
    name = reader.wiki.write("Team rules", RULES)
    old = reader.page(name)
    reader.wiki.write("Team rules", RULES.replace("Tuesday", "Friday"))
    new = reader.page(name, old)

    assert reader.source.text_at(name, new, old.revision, soon()) == old.text
    assert reader.source.text_at(name, new, "987654321", soon()) is None


@writable_kinds
def test_a_pushed_edit_changes_one_line_of_the_page(reader):
    name = reader.wiki.write("Team rules", RULES)
    page, before, source = reader.page(name), reader.wiki.raw("Team rules"), reader.source
    assert isinstance(source, Writable)
    edited = page.text.replace("Tuesday", "Monday")

    draft = source.draft(name, page, edited, soon())
    assert reader.wiki.raw("Team rules") == before
    source.save(draft, "Move the deploy day", soon())

    assert reader.wiki.raw("Team rules") == before.replace("Tuesday", "Monday")
    assert reader.page(name, page).text == edited


@writable_kinds
def test_a_push_never_overwrites_a_colleague(reader):
    name = reader.wiki.write("Team rules", RULES)
    page, source = reader.page(name), reader.source
    edited = page.text.replace("Tuesday", "Monday")
    draft = source.draft(name, page, edited, soon())
    reader.wiki.write("Team rules", RULES.replace("Tuesday", "Friday"))

    with pytest.raises(PageChanged):
        source.save(draft, "Move the deploy day", soon())
    with pytest.raises(PageChanged):
        reader.source.draft(name, page, edited, soon())

    assert body(reader.page(name)) == RULES.replace("Tuesday", "Friday")


@writable_kinds
def test_a_new_page_is_published_and_never_replaces_one(reader):
    """A driver has `new_name(title)` where a new page's name is more than its title."""
    taken = reader.wiki.write("Team rules", RULES)
    default = taken.replace("Team", "Fresh").replace("team", "fresh") if "rules" in taken else "Fresh rules"
    wanted = reader.wiki.new_name("Fresh rules") if hasattr(reader.wiki, "new_name") else default
    text = "Mind the cache.\n\n## Traps\n\n- Port 80 is taken.\n- Café opens at 9.\n"

    name = reader.source.create(wanted, text, "Publish", soon())
    assert body(reader.page(name)) == text

    with pytest.raises((SourceError, Unpushable)):
        reader.source.create(wanted, "Other text.\n", "Publish", soon())
    assert body(reader.page(name)) == text


@pytest.mark.parametrize("kind", ["bookstack", "outline", "wikijs"])
def test_fifty_unchanged_pages_cost_one_request(kind, open_wiki, site_of):
    wiki = open_wiki(kind)
    names = [wiki.write(f"Page {n}", f"Text {n}.\n") for n in range(50)]
    known = look_at_all(site_of(wiki), names)
    wiki.requests.clear()

    assert look_at_all(site_of(wiki), names, known) == known
    assert len(wiki.requests) == 1
