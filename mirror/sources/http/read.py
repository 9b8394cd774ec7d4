"""Deciding whether a reply with status 200 is really the page, and converting it."""

import codecs
import html
import re
from contextlib import suppress
from pathlib import PurePosixPath

import httpx

from ....config.errors import Fix, InputError, bad_input_as, command
from ....config.text import decode, one_line, text_hash
from ...convert.html import web_page
from ...convert.markdown import convert_markdown
from ...pages import Page
from .. import net
from ..base import PageFault, SourceError
from .stand_ins import is_sign_in_address, looks_like_error, looks_like_sign_in

_TEXT_FILES = (".md", ".markdown", ".mdx", ".txt")
_UNTYPED = ("", "application/octet-stream", "binary/octet-stream", "application/markdown", "application/x-markdown")
_DOCUMENT = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--.{0,2000}?-->\s*)?<(!doctype\s+html|html|head|body)\b", re.I | re.S)


def is_framed(reply: net.Reply) -> bool:
    """Whether HTTP would reveal a truncated reply: it has a length, chunks or compression."""
    headers = reply.headers
    compressed = headers.get("content-encoding", "identity").lower() != "identity"
    return compressed or "content-length" in headers or "transfer-encoding" in headers


def is_sign_in(asked: httpx.URL, reply: net.Reply) -> bool:
    if is_sign_in_address(reply.url.host + reply.url.path) and not is_sign_in_address(asked.host + asked.path):
        return True
    return looks_like_sign_in(_as_html(reply))


def _as_html(reply: net.Reply) -> str:
    """Return HTML to check for an error page. Plain text is checked only if it is one short line."""
    try:
        source = _decoded(reply, _is_html(reply))
    except InputError:
        source = reply.body.decode("utf-8", "replace")
    if _is_html(reply):
        return source
    line = source.strip()
    return "" if "\n" in line or len(line) > 200 else f"<title>{html.escape(line)}</title>"


def read(web: net.Web, asked: httpx.URL, reply: net.Reply, known: Page | None) -> Page:
    with bad_input_as(PageFault, one_line(asked.path)):
        return _read(web, asked, reply, known)


def _read(web: net.Web, asked: httpx.URL, reply: net.Reply, known: Page | None) -> Page:
    if is_sign_in(asked, reply):
        raise web.refused("answered with a sign-in page")
    if reply.status not in (200, 203):
        raise _not_the_page(asked, f"HTTP {reply.status}")
    if reply.url.path == "/" and asked.path != "/" and not asked.path.startswith("/index."):
        raise _not_the_page(asked, "a redirect to its front page")
    is_html = _is_html(reply)
    if not (is_html or reply.media_type.startswith("text/") or reply.media_type in _UNTYPED):
        raise _not_the_page(asked, f"{one_line(reply.media_type)}, not Markdown, text or HTML,")
    source, file = _decoded(reply, is_html), PurePosixPath(asked.path)
    if is_html:
        converted = web_page(source, str(asked if reply.url.query else reply.url))
    else:
        converted = convert_markdown(source, path=file.name, link=lambda target: _joined(asked, target))
    text, label = converted.text, (_title(source) or converted.title or "") if is_html else source.strip()
    closed = is_html and bool(re.search(r"</(body|html)\s*>", source, re.I))
    title = converted.title or file.stem or asked.host

    if looks_like_error(_as_html(reply)):
        raise _not_the_page(asked, "an error page")
    if not text.strip():
        raise _not_the_page(asked, "an empty page")
    was_text = not known.memo.get("html") if known else file.suffix.lower() in _TEXT_FILES
    if is_html and was_text and not (known.title == title if known else file.name in label):
        raise _not_the_page(asked, "a web page in place of the text")
    if _is_cut(reply, source, text, is_html, closed, known):
        raise SourceError(
            f"the reply from {asked.host} for {one_line(asked.path)} looks cut off.",
            fix=Fix("Run wikimem pull again. If the page is whole, have its server send Content-Length.", "pull"),
        )
    modified = reply.time("last-modified")
    return Page(
        title=title,
        text=text,
        revision=text_hash(text if is_html else source),  # HTML source holds nonces, so hash its text.
        url=str(asked),
        mtime=modified if modified != reply.time() else None,
        declared=converted.declared,
        memo={"html": is_html, "closed": closed},
    )


def _is_cut(reply: net.Reply, source: str, text: str, is_html: bool, closed: bool, known: Page | None) -> bool:
    """Whether the reply seems truncated. HTTP misses that without a length or chunks, or behind a proxy."""
    shortened = bool(known and known.text != text and known.text.startswith(text.rstrip()))
    if is_html:
        return not closed and (not is_framed(reply) or bool(known and known.memo.get("closed") and shortened))
    return not is_framed(reply) and (shortened or not source.endswith("\n"))


def _is_html(reply: net.Reply) -> bool:
    whole = bool(_DOCUMENT.match(reply.body[:4096].decode("utf-8-sig", "replace")))
    if reply.media_type not in ("text/html", "application/xhtml+xml"):
        return whole
    # Some servers call everything HTML.
    return whole or not reply.url.path.lower().endswith(_TEXT_FILES) or reply.body.lstrip().startswith(b"<")


def _decoded(reply: net.Reply, is_html: bool) -> str:
    """Decode by the BOM, else the header, else `<meta>`, else as UTF-8. Unlike a browser, never guess or replace."""
    body = reply.body
    declared = re.search(r"""charset\s*=\s*["']?([\w-]+)""", reply.headers.get("content-type", ""), re.I)
    if not declared and is_html:
        declared = re.search(r"""<meta\b[^<>]*charset\s*=\s*["']?([\w-]+)""", body[:4096].decode("latin-1"), re.I)
    if not declared or body.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return decode(body)
    try:
        encoding = codecs.lookup(declared[1]).name
    except LookupError:
        return decode(body)
    # Latin-1 is many a server's default whatever the file holds, and to a browser it means Windows-1252.
    for candidate in ("utf-8", "cp1252") if encoding in ("iso8859-1", "ascii") else (encoding,):
        with suppress(ValueError, LookupError):
            return decode(body.decode(candidate).encode())
    raise InputError(f"it is not {encoding} text, as its server says.", fix="Correct the charset on the server.")


def _title(source: str) -> str:
    found = re.search(r"<title\b[^<>]*>([^<]*)", source, re.I)
    return one_line(html.unescape(found[1])) if found else ""


def _joined(url: httpx.URL, target: str) -> str:
    try:
        return str(url.join(target))
    except (httpx.InvalidURL, ValueError):
        return target


def _not_the_page(url: httpx.URL, what: str) -> PageFault:
    return PageFault(
        f"{url.host} answered with {what} for {one_line(url.path)}.",
        fix=f"Open the page in a browser. If it has moved: {command('link', 'FILE', 'URL')}",
    )
