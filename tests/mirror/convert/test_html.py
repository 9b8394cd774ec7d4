import httpx
import pytest

from wikimem.mirror.convert.html import html_to_markdown, web_page
from wikimem.mirror.sources.http.stand_ins import looks_like_error, looks_like_sign_in

URL = "https://wiki.example.org/wiki/Page"


def convert(html):
    return html_to_markdown(html, base_url=URL).removesuffix("\n")


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (
            "<p>ssh &lt;host&gt; __init__ snake_case 2 * 3 C:\\Temp</p>",
            r"ssh \<host> \_\_init\_\_ snake_case 2 * 3 C:\Temp",
        ),
        ("<p># a</p><p>1. b</p><p>&gt; c</p>", "\\# a\n\n1\\. b\n\n\\> c"),
        ("<p>10<sup>3</sup> H<sub>2</sub>O 2<sup>n+1</sup> 1<sup>st</sup></p>", "10³ H₂O 2^(n+1) 1st"),
        ("<ul><li><p>a</p><ol><li>b</ol><li><input type=checkbox checked>c</ul>", "- a\n  1. b\n- [x] c"),
        ('<div class="language-sh"><pre>a  &lt;b&gt;\n\n\n```</pre></div>', "````sh\na  <b>\n\n\n```\n````"),
        ("<p><code>a  `b` &lt;c&gt;</code><br>d<br></p>", "``a  `b` <c>``  \nd"),
        (
            '<a href="../x?a=1&copy=2">x</a> <a href="javascript:f()">y</a>',
            "[x](https://wiki.example.org/x?a=1&copy=2) y",
        ),
        ('Go!<a href="/x">a [b</a>', "Go\\![a \\[b](https://wiki.example.org/x)"),
        ('<img alt="A" src="/a.png?v=2&X-Amz-Date=1&X-Amz-Signature=f">', "![A](https://wiki.example.org/a.png?v=2)"),
        ('<img alt="A" src="data:image/png;base64,AAAA">', "A"),
        ('a<span style="font-size:0">x</span><p hidden>y</p><!-- z --><script>"</p>"</script>', "a"),
        ('<div class="admonition warning"><p>No Fridays.</p></div>', "> **Warning:**\n>\n> No Fridays."),
        ("<p>a</p><blockquote>b</blockquote><blockquote>c</blockquote>", "a\n\n> b\n\n> c"),
        ("<ul><li><blockquote><blockquote>a</blockquote></blockquote></ul>", "- > > a"),
        ("<p>a | b<br>:- | -</p><ul><li>|</ul>", "a | b  \n\\:- | -\n\n- |"),
        ("<s>Port 80</s> 81", "~~Port 80~~ 81"),
        ('<div class="mw-heading"><h2>Ключи</h2><span class="mw-editsection">[edit]</span></div>', "## Ключи"),
        ("<p>Read @docs/a.md</p>", "Read `@docs/a.md`"),
        ("<p>Read @my_docs/__init__.py</p>", "Read `@my_docs/__init__.py`"),
    ],
)
def test_content_keeps_its_meaning(html, markdown):
    assert convert(html) == markdown


@pytest.mark.parametrize(
    ("rows", "table"),
    [
        ("<tr><td>api<td rowspan=2>Kim<td>1<tr><td>web<td>2", ["api | Kim | 1", "web | Kim | 2"]),
        ("<tr><td colspan=2 rowspan=9>x<td>1<tr><td>2", ["x | x | 1", "x | x | 2"]),
        ("<tr><td hidden>x<td><td>1<tr><td>2", [" |  | 1", "2 |  | "]),
        ("<tr><td><ul><li>a<li>b</ul><td>c<br>d<td><pre>e | f\ng</pre>", ["- a<br>- b | c<br>d | `e \\| f`<br>`g`"]),
        ("<tr><td><table><tr><td>a<td>b<tr><td>c<td>d</table><td>1<td>2", ["a; b<br>c; d | 1 | 2"]),
    ],
)
def test_no_cell_lands_in_another_column(rows, table):
    lines = convert(f"<table><tr><th>A<th>B<th>C{rows}</table>").split("\n")
    assert lines == [f"| {row} |" for row in ["A | B | C", "--- | --- | ---", *table]]


WIKITEXT = """\
__FORCETOC__
'''Owner:''' [[User:Dana|Dana]]
== Deploy ==
Ready ? See [[Main Page]] and [[Nowhere]].<ref>Since 2024.</ref> <span style="display:none">hidden</span>
* one
** <code>--force</code>
<syntaxhighlight lang="bash" line>
echo "<host>"

ls
</syntaxhighlight>
<div class="warningbox">Warning: no Fridays.</div>
{| class="wikitable"
! Service !! On call
|-
| api || rowspan="2" | Kim
|-
| web
|}
== Notes ==
<references />"""


@pytest.mark.server
def test_a_real_mediawiki_page_converts_alike_from_the_api_and_the_browser(open_wiki):

    wiki = open_wiki("mediawiki")
    wiki.write_raw("Runbook", WIKITEXT)
    url = wiki.page_url("Runbook")
    text = html_to_markdown(wiki.api("parse", page="Runbook")["text"], base_url=url)
    assert text == (
        "**Owner:** Dana\n\n## Deploy\n\n"
        f"Ready ? See [Main Page]({wiki.page_url('Main Page')}) and Nowhere.[^1]\n\n- one\n  - `--force`\n\n"
        '```bash\necho "<host>"\n\nls\n```\n\n> Warning: no Fridays.\n\n'
        "| Service | On call |\n| --- | --- |\n| api | Kim |\n| web | Kim |\n\n## Notes\n\n[^1]: Since 2024.\n"
    )

    def browse(title):
        return httpx.get(wiki.page_url(title), trust_env=False, timeout=120, follow_redirects=True).text

    html = browse("Runbook")
    page = web_page(html, url)
    assert (page.title, page.text, page.declared.owner) == ("Runbook", f"# Runbook\n\n{text}", "Dana")
    assert not looks_like_sign_in(html) and not looks_like_error(html)
    assert looks_like_error(browse("Nowhere"))
    wiki.configure("$wgGroupPermissions['*']['read'] = false;")
    assert looks_like_sign_in(browse("Runbook"))
    assert looks_like_sign_in(browse("Special:UserLogin"))


def document(title, body):
    return f"<!doctype html><html><head><title>{title}</title></head><body>{body}</body></html>"


def test_a_status_page_keeps_its_state_and_loses_its_furniture():
    body = """<style>.old {display: none} @media print {.row {display: none}}</style>
    <header><a href="/">Acme</a> <a href="/help">Help</a></header><nav>Menu</nav>
    <div class="cookie-banner">We use cookies.</div><h1>Acme status</h1><p class="old">All fine</p>
    <div class="row"><span class="name">API</span><span class="status">Down</span></div>
    <div class="row">Web <svg aria-label="Operational"><path/></svg></div>
    <article><a href="/i/1"><h3>Outage</h3><p>Since 9:00</p></a><footer>Kim</footer></article>
    <button>Subscribe</button><footer>Rendered in 3 ms</footer>"""
    assert web_page(document("Status", body), "https://s.org/").text == (
        "# Acme status\n\nAPI Down\n\nWeb Operational\n\n[**Outage** Since 9:00](https://s.org/i/1)\n\nKim\n"
    )


def test_a_docs_site_gives_its_main_content():
    body = '<div>Ad</div><main><div class="breadcrumbs"><a href="/">Home</a></div><h2>A<a href="#a">¶</a></h2>B</main>'
    assert web_page(document("Docs", body), URL)[:2] == ("Docs", "## A\n\nB\n")


def test_content_named_like_furniture_stays():
    body = """<div class="lang-en"><h1>API</h1><section id="pagination"><h2>Pagination</h2><pre>?page=2</pre></section>
    <h2 id="navigation">Navigation</h2><svg><text>Queue</text></svg></div>"""
    assert web_page(f'<body style="opacity:0">{body}', URL).text == (
        "# API\n\n## Pagination\n\n```\n?page=2\n```\n\n## Navigation\n\n[diagram: Queue]\n"
    )


LOGIN = '<form action="/login"><label>Password <input type="password"></label><button>Log in</button></form>'
STEPS = "<ol>" + "<li>Look at the logs of the service, and restart it.</li>" * 5 + "</ol>"


@pytest.mark.parametrize(
    ("title", "body", "verdict"),
    [
        ("Sign in · GitLab", LOGIN, "sign-in"),
        ("Acme", LOGIN, "sign-in"),
        ("Acme wiki", "<h1>Welcome back</h1>" + LOGIN + "<p>Forgot your password? Ask the help desk.</p>", "sign-in"),
        ("Sign in to your account", '<form><input type="email"></form>', "sign-in"),
        ("", '<form><input type="hidden" name="SAMLRequest"></form>', "sign-in"),
        ("", '<meta http-equiv="refresh" content="0; url=https://sso.example.org/">Redirecting...', "sign-in"),
        ("Acme", "<p>Your session has expired. Please log in to continue.</p>", "sign-in"),
        ("404 Not Found", "<h1>Not Found</h1>", "error"),
        ("Acme", "<h1>Oops! Page not found</h1><a href='/'>Home</a>", "error"),
        ("Acme", "<h1>We’ll be back soon!</h1><p>We are doing some maintenance.</p>", "error"),
        ("Maintenance", "<p>Please try again later.</p>", "error"),
        ("Just a moment...", "", "error"),
        ("", "Service Unavailable", "error"),
        ("Board", '<noscript>You need to enable JavaScript.</noscript><div id="root"></div>', "error"),
        ("Rules", f"<aside>{LOGIN}</aside><h1>Rules</h1><p>Deploy on Tuesday.</p>", None),
        ("Single sign-on", f"<h1>Single sign-on</h1>{STEPS}", None),
        ("VPN", "<h1>VPN</h1><p>Please log in with your staff account.</p>", None),
        ("502 Bad Gateway", f"<h1>502 Bad Gateway</h1>{STEPS}", None),
        ("Runbook: 502 Bad Gateway", "<h1>Runbook: 502 Bad Gateway</h1><p>Restart nginx.</p>", None),
        ("Error budgets", "<h1>Error budgets</h1><p>A 404 is not an error.</p>", None),
        ("Maintenance", "<h1>Maintenance</h1><p>Sundays at 02:00.</p>", None),
        ("Acme Status", "<h1>Service unavailable</h1><p>The API is down. Try again later.</p>", None),
        ("Wiki", "<h1>Zaloguj</h1>" + LOGIN + "<p>Tylko dla pracowników firmy.</p>" * 20, "sign-in"),
        ("Acme", "<p>Service unavailable. The team has been told, and is looking into what went wrong.</p>", "error"),
        ("HTTP", "<h1>HTTP</h1><p>Always redirect to https.</p>", None),
        ("Ports", "<h1>443</h1><p>Open.</p>", None),
    ],
)
def test_stand_in_pages_are_told_from_real_ones(title, body, verdict):
    html = document(title, body)
    assert (looks_like_sign_in(html), looks_like_error(html)) == (verdict == "sign-in", verdict == "error")


def test_a_title_counts_without_a_head_around_it():
    assert looks_like_error("<!doctype html><title>Not found</title><h1>Acme</h1><p>Try the search.</p>")


@pytest.mark.parametrize("before", ["<p>Before.</p>", "<p>Before.\n</p>\n", "Before.", "<div><p>Before.</p></div>"])
def test_a_notice_is_set_off_from_the_text_above_it(before):
    assert convert(before + '<div class="note">Mind.</div>After.') == "Before.\n\n> Mind.\n\nAfter."
