"""The http source: the page, and everything that only pretends to be it."""

import threading
from email.utils import formatdate

import pytest

from support.servers import Loopback, Response
from wikimem.mirror.pages import Gone, Page
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, Located, PageRequest, SignInError, Site, SourceError
from wikimem.mirror.sources.http.source import locate

RULES = "# Rules\n\nDeploy on Tuesday.\n\nNever on Friday.\n"
FORM = '<form><input name="user"><input type="password" name="pw"></form>'
NOON = 1_700_000_000


def document(title, body):
    return f"<!doctype html><html><head><title>{title}</title></head><body>{body}</body></html>"


def html(title, body):
    return Response(200, document(title, body), {"Content-Type": "text/html"})


def unframed(text, media_type="text/markdown"):
    return [f"HTTP/1.0 200 OK\r\nContent-Type: {media_type}\r\n\r\n{text}".encode()]


@pytest.fixture
def server():
    """Answers with `server.reply`."""
    with Loopback(lambda _: server.reply) as server:
        yield server


@pytest.fixture
def site(server, tmp_path):
    return Site("board", "http", f"{server.url}/docs", tmp_path, tmp_path)


@pytest.fixture
def look(server, site):
    def look(reply, known=None, name="rules"):
        server.reply = reply
        [(_, answer)] = connect(site).fetch([PageRequest(name, known)], Deadline(30))
        return answer

    return look


def test_an_unchanged_page_is_one_conditional_request(server, look):
    page = look(Response(200, RULES, {"ETag": '"v1"'}))

    assert look(Response(304), page) == page
    assert [request.headers["if-none-match"] for request in server.requests] == [None, '"v1"']


@pytest.mark.parametrize(("age", "conditional"), [(0, False), (60, True)])
@pytest.mark.parametrize("etag", [{}, {"ETag": f'"{NOON:x}-2f"'}])
def test_a_time_is_relied_on_only_once_its_second_is_over(server, look, age, conditional, etag):
    times = {"Last-Modified": formatdate(NOON, usegmt=True), "Date": formatdate(NOON + age, usegmt=True)}
    page = look(Response(200, RULES, times | etag))
    look(Response(200, RULES), page)

    assert any(name.lower().startswith("if-") for name in server.requests[1].headers) == conditional
    assert page.as_of is None


def test_a_304_that_was_not_asked_for_or_is_about_another_page_confirms_nothing(server, look):
    assert isinstance(look(Response(304), look(Response(200, RULES))), SourceError)

    known = look(Response(200, RULES, {"ETag": '"1"'}))
    server.handler = lambda request: (
        Response(302, b"", {"Location": "/docs/new"})
        if request.path == "/docs/rules"
        else Response(304)
        if request.headers["if-none-match"]
        else Response(200, "New rules.\n")
    )
    assert look(None, known).text == "New rules.\n"


def test_html_becomes_markdown_and_a_nonce_is_no_change(server, look):
    body = '<nav>Menu</nav><main><h1>Board</h1><p>See <a href="plan">the plan</a>.</p></main><script>n={}</script>'
    first, second = (look(html("Board", body.format(nonce))) for nonce in (1, 2))

    assert first.text == f"# Board\n\nSee [the plan]({server.url}/docs/plan).\n"
    assert first.revision == second.revision


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("Привет\n".encode("cp1251"), "text/plain; charset=windows-1251", "Привет\n"),
        ("Привет\r\n".encode("utf-16"), "text/plain; charset=utf-8", "Привет\n"),
        ("Café €\n".encode("cp1252"), 'text/plain; charset="ISO-8859-1"', "Café €\n"),
        ("Café\n".encode(), "text/plain; charset=ISO-8859-1", "Café\n"),
        ("Café\n".encode(), "application/octet-stream", "Café\n"),
        ("Café\n".encode(), "text/plain; charset=nonsense", "Café\n"),
        ('<meta charset="shift_jis"><p>連絡先</p>'.encode("shift_jis"), "text/html", "連絡先\n"),
    ],
)
def test_charsets(look, body, content_type, text):
    assert look(Response(200, body, {"Content-Type": content_type})).text == text


@pytest.mark.parametrize("status", [404, 410])
def test_a_missing_page_is_gone(look, status):
    assert isinstance(look(Response(status, "No.")), Gone)


@pytest.mark.parametrize(
    "reply",
    [
        Response(401),
        Response(403),
        html("Acme", FORM),
        html("Sign in · Acme", FORM + "<p>Terms of use apply.</p>" * 200),
        html("Log in to Acme", '<a href="/sso">Continue with your company account</a>'),
        html("Acme", '<form method="post"><input type="hidden" name="SAMLRequest" value="x"></form>Continue'),
    ],
)
def test_a_sign_in_page_never_passes(look, reply):
    for known in (None, look(html("Acme", "<p>All is well.</p>"))):
        error = look(reply, known)
        assert isinstance(error, SignInError)
        assert error.fix == "wikimem login board"


def test_a_redirect_to_a_sign_in_or_the_front_page_never_passes(server, look):
    for target in ("/users/sign_in?next=rules", "/"):
        server.handler = lambda request, target=target: (
            Response(302, b"", {"Location": target}) if request.path == "/docs/rules" else html("Acme", "Welcome!")
        )
        assert isinstance(look(None), SourceError)


@pytest.mark.parametrize(
    "reply",
    [
        Response(500, RULES),
        Response(204),
        Response(206, RULES),
        Response(200, ""),
        Response(200, " \n"),
        Response(200, "404: Not Found"),
        Response(200, "Internal Server Error\n"),
        Response(200, {"error": "nope"}),
        Response(200, b"\x89PNG\0\0\0", {"Content-Type": "image/png"}),
        Response(200, b"Caf\xe9\n", {"Content-Type": "text/plain; charset=utf-8"}),
        Response(200, document("502 Bad Gateway", "<h1>502 Bad Gateway</h1>nginx")),
        html("Page not found | Acme", "<p>Try the search.</p>"),
        html("Acme", "<h1>Something went wrong</h1><p>Try again later.</p>"),
        html("Acme", "<p>Service temporarily unavailable.</p>"),
        html("Acme", "<h1>Scheduled maintenance</h1><p>We will be back shortly.</p>"),
        html("Just a moment...", "<p>Checking that you are human.</p>"),
        html("Acme", '<div id="app"></div><script src="app.js"></script>'),
        [b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n# Rules\n"],
        unframed("# Rules\n\nDeploy on Tue"),
        unframed("<html><body><p>Deploy on Tuesday.</p>", "text/html"),
    ],
)
def test_an_error_page_or_an_empty_or_cut_reply_never_passes(look, reply):
    for known in (None, look(Response(200, RULES)), look(html("Acme", "<p>All is well.</p>"))):
        assert isinstance(look(reply, known), SourceError)


def test_a_web_page_never_passes_for_a_text_file(look):
    assert isinstance(look(html("Hotel Wi-Fi", "Enjoy your stay."), name="rules.md"), SourceError)
    assert isinstance(look(html("Hotel Wi-Fi", "Enjoy your stay."), look(Response(200, RULES))), SourceError)


def test_a_reply_without_a_length_passes_only_when_it_is_whole(server, look):
    known = look(unframed(RULES))
    assert known.text == RULES
    assert isinstance(look(unframed("# Rules\n\nDeploy on Tuesday.\n"), known), SourceError)
    assert look(unframed(RULES.replace("Tuesday", "Monday")), known).text != RULES

    replies = [unframed(RULES), unframed("# Rules\n")]
    server.handler = lambda _: replies.pop()
    assert isinstance(look(None), SourceError)


@pytest.mark.parametrize(
    "reply",
    [
        html("Error handling", "<h1>Error handling</h1><p>Log, then raise.</p>"),
        html("Login service runbook", "<p>Restart it.</p>"),
        html("Acme status", "<h1>Acme status</h1><p>Search is down for maintenance.</p>"),
        html("Maintenance", "<h1>Maintenance</h1><p>We patch on Sundays.</p>"),
        html("Handbook", FORM + "<main>" + "<p>A long and real page.</p>" * 100 + "</main>"),
        Response(200, "# Not found\n\nWhat to do about a 404.\n"),
        Response(200, "<!doctype html><title>Tiny</title><p>Closing tags are optional.", {"Content-Type": "text/html"}),
    ],
)
def test_a_page_about_errors_or_sign_ins_is_a_page(look, reply):
    assert isinstance(look(reply), Page)


def test_pages_are_asked_at_once_and_one_that_hangs_stops_no_other(server, site):
    together = threading.Barrier(3, timeout=20)

    def answer(request):
        together.wait()
        if request.path.endswith("hangs"):
            server.stopped.wait()
        return Response(200, RULES)

    server.handler = answer
    answers = connect(site).fetch([PageRequest("hangs"), PageRequest("a"), PageRequest("b")], Deadline(60))

    assert {next(answers)[0], next(answers)[0]} == {"a", "b"}


def test_names_are_paths_under_the_url(server, site):
    server.reply = Response(200, RULES)
    source = connect(site._replace(url=f"{server.url}/docs?view=all"))
    names = ["/", ".", "a b/ц.md", "list?open=1", "../secret", "%2e%2e/secret", f"{server.url}/secret"]

    answers = dict(source.fetch([PageRequest(name) for name in names], Deadline(30)))

    assert {request.target for request in server.requests} == {
        "/docs?view=all",
        "/docs/a%20b/%D1%86.md",
        "/docs/list?open=1",
    }
    assert [isinstance(answers[name], Page) for name in names] == [True] * 4 + [False] * 3


@pytest.mark.parametrize("path", ["/", "/docs/", "/docs/a%20b.md", "/board?team=a%26b", "/?x=1", "/x/a%2Fb%3F"])
def test_a_pasted_address_is_the_one_that_gets_asked(server, site, path):
    server.reply = Response(200, RULES)
    found = locate(f"{server.url}{path}#Ports".replace("//", "//me:secret@", 1), None, Deadline(30))
    list(connect(site._replace(url=found.url)).fetch([PageRequest(found.page)], Deadline(30)))

    assert server.requests[0].target == path
    assert found.section == "Ports"
    assert "secret" not in found.url


def test_only_addresses_under_the_url_belong_to_a_source(server, site):
    assert locate(f"{server.url}/docs/a/b", site, Deadline(30)) == Located("http", site.url, "a/b")
    assert locate(f"{server.url}/docs-old/a", site, Deadline(30)) is None
