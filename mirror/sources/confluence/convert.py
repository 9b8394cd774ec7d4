"""Confluence's storage format as Markdown. Its elements are first rewritten as plain HTML."""

import re
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import TypeAlias
from urllib.parse import unquote

from ....config.text import MAX_BYTES
from ...convert.clean import finish
from ...convert.declared import Converted, declared_in
from ...convert.html import html_to_markdown
from ...convert.tree import BLOCKS, MAX_ELEMENTS, STRUCK, VOID, Element, is_hidden, names
from .emoji import emoji
from .links import Place, account_of, link_target, resource_in, target
from .properties import properties_in
from .storage_format import MAX_DEPTH, child, parse, too_much, verbatim

Names: TypeAlias = Callable[[Sequence[str]], Mapping[str, str]]
Include: TypeAlias = Callable[[str, str], tuple[str, str] | None]
ById: TypeAlias = Callable[[str], tuple[str, str] | None]

MAX_INCLUDES = 200
MACROS = names("ac:structured-macro ac:macro")
QUOTED = {"info": "Info", "note": "Note", "warning": "Warning", "tip": "Tip", "panel": ""}
"""The macros that become a quote, and their labels."""

_HTML = BLOCKS | names("a b br code del em i img ins kbd s strike strong sub sup tt u")
_KEPT = ("href", "src", "alt", "title", "colspan", "rowspan", "start")
_UNSHOWN = names("script style template ac:placeholder ac:parameter ac:adf-attribute ac:task-id ac:task-uuid")
_CONTAINERS = names("ac:layout ac:layout-section ac:layout-cell ac:rich-text-body ac:adf-content ac:adf-fallback")
_CODE = {"code": "", "noformat": "", "markdown": "markdown", "mathblock": "latex", "plantuml": "plantuml"}
_WRAPPERS = names(
    "section column div span center align excerpt multiexcerpt multiexcerpt-macro shared-block details toc-zone"
    " expand ui-expand ui-tab ui-tabs ui-step ui-steps deck card numberedheadings table-filter table-plus"
)
TITLED = _WRAPPERS | {*QUOTED, *_CODE, "status"}
"""The macros whose `title` is shown as text of the page."""
_SAY_NOTHING = names("toc anchor floatmenu hide hidden hidden-fragment")
_FILES = names("view-file viewfile viewpdf viewdoc viewxls viewppt multimedia")
_TELLING = ("title", "name", "diagramName", "jqlQuery", "jql", "cql", "labels", "label", "url", "anchor")
# For each macro that shows part of another page: the macros that mark such a part, and the parameter that names it.
_PARTS = {
    "excerpt-include": (("excerpt",), "name"),
    "include-shared-block": (("shared-block",), "shared-block-key"),
    "multiexcerpt-include": (("multiexcerpt",), "MultiExcerptName"),
    "multiexcerpt-include-macro": (("multiexcerpt-macro",), "name"),
}


def convert_storage(
    source: str, place: Place, *, names: Names | None = None, include: Include | None = None, by_id: ById | None = None
) -> Converted:
    """`names` gives the names of accounts. `include(space, title)` gives a page's id and source, if it can be read.

    `by_id(id)` gives a page's space and source likewise. Raises `InputError` for a page over a limit.
    """
    job = _Job(names or (lambda _: {}), include or (lambda _space, _title: None), by_id)
    root = parse(source)
    page = _Writer(job, place, root, ())
    text = own = _markdown(page.inside(root), place)
    if job.includes:  # An included page's owner is not this page's.
        own = _markdown(_Writer(_Job(job.names, lambda _space, _title: None), place, root, ()).inside(root), place)
    declared = declared_in(own, properties_in(page.properties))
    if declared.owner and declared.owner.lstrip("@").startswith("Not mirrored: "):
        declared = declared._replace(owner=None)
    return Converted(None, text, declared)


def _markdown(html: str, place: Place) -> str:
    return finish(html_to_markdown(html, base_url=place.url))


class _Job:
    """State shared by a page and its includes, so that the limits cover them together."""

    def __init__(self, names: Names, include: Include, by_id: ById | None = None) -> None:
        self.names, self.include, self.by_id = names, include, by_id
        self.includes = self.included_size = self.elements = self.depth = 0
        self.parsed: dict[str, Element] = {}
        self.below_table: list[str] | None = None
        """Inside a table, the code blocks that its cells cannot hold."""


class _Writer:
    """The HTML of one page."""

    def __init__(self, job: _Job, place: Place, root: Element, includers: tuple[tuple[str, str], ...]) -> None:
        self.job, self.place, self.includers = job, place, includers
        self.properties: list[str] = []
        accounts = [account_of(each) for each in root.descendants() if each.tag == "ri:user" and account_of(each)]
        self.people: Mapping[str, str] = job.names(accounts) if accounts else {}

    def inside(self, element: Element | None) -> str:
        if element is None:
            return ""
        # Where there is no running text, each macro is a block of its own.
        loose = (node for node in element.children if isinstance(node, str) and node.strip())
        apart = (not element.tag or element.tag in _CONTAINERS) and not any(loose)
        parts: list[str] = []
        for node in element.children:
            if isinstance(node, str):
                parts.append(escape(node, quote=False))
                continue
            self.job.depth += 1
            self.job.elements += 1
            if self.job.depth > MAX_DEPTH or self.job.elements > MAX_ELEMENTS:
                raise too_much(f"{MAX_ELEMENTS:,} elements, nested {MAX_DEPTH} deep")
            html = self._element(node)
            parts.append(f"<div>{html}</div>" if apart and node.tag in MACROS else html)
            self.job.depth -= 1
        return "".join(parts)

    def _element(self, element: Element) -> str:
        tag = element.tag
        if tag in _UNSHOWN or is_hidden(element.attributes):
            return ""
        if tag in MACROS:
            return self._macro(element)
        if tag in _CONTAINERS:
            return f"<div>{self.inside(element)}</div>"
        struck = ' style="text-decoration: line-through"' if re.search(STRUCK, element.get("style")) else ""
        match tag:
            case "table":
                return self._table(element)
            case "pre":
                return self._code(f"<pre>{self.inside(element)}</pre>")
            case "ac:link":
                return self._link(element)
            case "ac:image":
                return self._image(element)
            case "img" if "emoticon" in element.classes:
                return escape(element.get("alt"))
            case "ac:emoticon":
                return escape(emoji(element))
            case "ac:task-list":
                return f"<ul>{self.inside(element)}</ul>"
            case "ac:task":
                checked = " checked" * (verbatim(child(element, "ac:task-status")).strip() == "complete")
                return f'<li><input type="checkbox"{checked}> {self.inside(child(element, "ac:task-body"))}</li>'
            case "time":
                day, label = escape(element.get("datetime")), self.inside(element).strip()
                return f"{day} ({label})" if day and label and label != day else day or label
            case "ac:adf-extension":
                return self._extension(element)
            case "ri:user":
                return self._mention(element)
            case _ if tag in _HTML or (struck and tag in ("span", "font")):
                kept = "".join(f' {name}="{escape(element.get(name))}"' for name in _KEPT if element.get(name))
                return f"<{tag}{kept}>" if tag in VOID else f"<{tag}{kept}{struck}>{self.inside(element)}</{tag}>"
            case _:
                inner = self.inside(element)
                foreign = ":" in tag or tag in ("iframe", "video", "audio", "embed", "object", "svg")
                return self._placeholder(tag.removeprefix("ac:")) if foreign and not inner.strip() else inner

    def _placeholder(self, what: str, url: str | None = None) -> str:
        return _anchor(url or self.place.url, escape(f"Not mirrored: {what}"))

    def _table(self, table: Element) -> str:
        cells = [each for each in table.descendants() if each.tag in ("td", "th")]
        if len(cells) == 1 and not child(table, "caption"):  # A table of one cell is only a frame.
            return f"<div>{self.inside(cells[0])}</div>"
        if self.job.below_table is not None:
            return f"<table>{self.inside(table)}</table>"
        below: list[str] = []
        self.job.below_table = below
        html = f"<table>{self.inside(table)}</table>"
        self.job.below_table = None
        return html + "".join(f"<p>Code {number}:</p>{code}" for number, code in enumerate(below, 1))

    def _code(self, html: str) -> str:
        below = self.job.below_table
        if below is None:
            return html
        below.append(html)
        return f"<p>(code {len(below)}, below the table)</p>"

    def _mention(self, user: Element) -> str:
        name = self.people.get(account_of(user)) or user.get("ri:username")
        return f'<span data-person="">@{escape(name)}</span>' if name else self._placeholder("a person's name")

    def _link(self, link: Element) -> str:
        label = self.inside(child(link, "ac:link-body", "ac:plain-text-link-body"))
        if user := child(link, "ri:user"):
            return f'<span data-person="">{label}</span>' if label.strip() else self._mention(user)
        url, title = link_target(link, self.place)
        return _anchor(url, label if label.strip() else escape(title))

    def _image(self, image: Element) -> str:
        resource, caption = resource_in(image), self.inside(child(image, "ac:caption"))
        alt = image.get("ac:alt") or image.get("ac:title")
        if "emoticon" in image.get("ac:class"):
            return escape(alt)
        if resource is None:
            return self._placeholder(f"image {alt}".strip()) + caption
        url, name = target(resource, self.place)
        alt = alt or (name if resource.tag == "ri:attachment" else "")
        if resource.elements():
            return self._placeholder(f"image {alt}", url) + caption
        return f'<img src="{escape(url)}" alt="{escape(alt)}">{caption}'

    def _extension(self, extension: Element) -> str:
        """Convert a Cloud (ADF) element or its fallback, never both, since they repeat each other."""
        node, fallback = child(extension, "ac:adf-node"), child(extension, "ac:adf-fallback")
        if node and node.get("type") == "sync-block":
            return self._synced(_setting(node, "resource-id"))
        known = node and node.get("type") in ("decision-list", "panel", "bodied-sync-block")
        if fallback and fallback.text() and not known:
            return self._element(fallback)
        if node is None:
            return self._placeholder("extension")
        settings = {each.get("key"): each.text() for each in node.elements() if each.tag == "ac:adf-attribute"}
        if node.get("type") == "decision-list":
            items = (each for each in node.elements() if each.tag == "ac:adf-node")
            return f"<ul>{''.join(map(self._decision, items))}</ul>"
        content = self.inside(node) if any(each.tag == "ac:adf-content" for each in node.descendants()) else ""
        if node.get("type") == "bodied-sync-block":
            return content
        if node.get("type") == "panel":
            kind = settings.get("panel-type", "")
            return _quote("" if kind == "custom" else kind.capitalize(), "", content)
        what = settings.get("extension-title") or settings.get("text") or node.get("type") or "extension"
        return f"<p>{self._placeholder(what)}</p>{content}"

    def _decision(self, item: Element) -> str:
        undecided = any(each.get("key") == "state" and each.text() == "UNDECIDED" for each in item.elements())
        return f"<li>{'Undecided' if undecided else 'Decided'}: {self.inside(child(item, 'ac:adf-content'))}</li>"

    def _macro(self, macro: Element) -> str:
        name, given = macro.get("ac:name").lower(), _parameters(macro)
        says = {key: value.text() for key, value in given.items()}
        title = says.get("title", "")
        rich, plain = child(macro, "ac:rich-text-body"), child(macro, "ac:plain-text-body")
        if name == "details":
            self.properties.append(body := self.inside(rich))
            return "" if says.get("hidden") == "true" else f"<div>{body}</div>"
        if name in _SAY_NOTHING or says.get("hidden") == "true":
            return ""
        if name in QUOTED:
            return _quote(QUOTED[name], title, self.inside(rich))
        if name in _WRAPPERS:
            return _titled(title or says.get("label", "")) + f"<div>{self.inside(rich)}</div>"
        if name in _CODE and (plain or "body" not in says):
            return self._code(_titled(title) + _pre(verbatim(plain), says.get("language") or _CODE[name]))
        if name == "include" or name in _PARTS:
            return self._included(name, given)
        if name == "status":
            return f"<strong>{escape(title or says.get('colour') or 'Grey')}</strong>"
        if name in ("jira", "jiraissues") and says.get("key"):
            return escape(says["key"])
        if name in ("mathinline", "mathblock", "unit") and (formula := says.get("body")):
            decoded = unquote(formula.removeprefix("--uriencoded--")) if "--uriencoded--" in formula else formula
            return f"<code>{escape(decoded)}</code>"
        resources = [each for value in given.values() for each in _resources(value)]
        if name in _FILES and resources:
            url, label = target(resources[0], self.place)
            return _anchor(url, escape(label))
        if name in ("profile", "profile-picture") and resources and resources[0].tag == "ri:user":
            return self._mention(resources[0])
        details = [unquote(says[key]) for key in _TELLING if says.get(key)] + [
            target(each, self.place)[1] for each in resources
        ]
        about = ", ".join(filter(None, details))[:300]
        note = self._placeholder(f"{name} macro ({about})" if about else f"{name} macro")
        if rich:
            return f"<p>{note}</p><div>{self.inside(rich)}</div>"
        if verbatim(plain).strip() and not name.startswith(("html", "style", "css")):  # No reader sees those.
            return f"<p>{note}</p>{self._code(_pre(verbatim(plain), ''))}"
        return note

    def _included(self, name: str, given: dict[str, Element]) -> str:
        job, place = self.job, self.place
        named = next((given[key] for key in ("", "page", "PageWithExcerpt", "pageTitle") if key in given), None)
        resource = resource_in(named)
        space, title = place.space, named.text() if named else ""
        if resource:
            space, title = resource.get("ri:space-key") or space, resource.get("ri:content-title")
        elif (key := title.partition(":")[0]) != title and key.isalnum() and key.isupper():
            space, title = key, title.partition(":")[2]
        url = target(resource, place)[0] if resource else place.page_url(space, title) if title else None
        absent = f"<p>{self._placeholder(f'included page {title}'.strip(), url)}</p>"
        found = job.include(space, title) if title and (not resource or resource.tag == "ri:page") else None
        if found is None:
            return absent
        marks, key = _PARTS.get(name, ((), ""))
        part = given[key].text() if key in given else ""
        if not marks and found[0] == place.id:
            return absent
        home = Place(place.base, space, found[0])
        html = self._part_of(
            home, found[1], f"{name} {part}", lambda root: _part(root, marks, key, part) if marks else root
        )
        return absent if html is None else html

    def _synced(self, resource: str) -> str:
        """Convert the copy of a synced block, which names its original as `confluence-page/PAGE/ID`."""
        named = re.fullmatch(r"confluence-(?:page|blogpost)/([1-9][0-9]{0,17})/(.+)", resource)
        html = None
        if named and self.job.by_id and (found := self.job.by_id(named[1])):
            home = Place(self.place.base, found[0], named[1])
            html = self._part_of(home, found[1], resource, lambda root: _original(root, named[2]))
        return f"<p>{self._placeholder('a synced block whose original cannot be read')}</p>" if html is None else html

    def _part_of(self, home: Place, source: str, name: str, pick: Callable[[Element], Element | None]) -> str | None:
        """Convert the part of another page that `pick` finds. None if there is none, or it includes itself."""
        job, page, step = self.job, home.id, (home.id, name)
        if step in self.includers:
            return None
        job.includes += 1
        if job.includes > MAX_INCLUDES:
            raise too_much(f"{MAX_INCLUDES} includes")
        if page not in job.parsed:
            job.parsed[page] = parse(source)
        shown = pick(job.parsed[page])
        if shown is None:
            return None
        job.included_size += len(verbatim(shown))
        if job.included_size > MAX_BYTES:
            raise too_much("5 MiB of included text")
        includers = (*(self.includers or [(self.place.id, "include ")]), step)
        return f"<div>{_Writer(job, home, shown, includers).inside(shown)}</div>"


def _parameters(macro: Element) -> dict[str, Element]:
    return {
        each.get("ac:name"): each for each in macro.elements() if each.tag in ("ac:parameter", "ac:default-parameter")
    }


def _resources(parameter: Element) -> list[Element]:
    return [each for each in parameter.descendants() if each.tag.startswith("ri:")]


def _part(root: Element, marks: tuple[str, ...], key: str, part: str) -> Element | None:
    for macro in root.descendants():
        if macro.tag in MACROS and macro.get("ac:name") in marks:
            label = _parameters(macro).get(key)
            if not part or (label and label.text() == part):
                return child(macro, "ac:rich-text-body")
    return None


def _setting(node: Element, key: str) -> str:
    return next((each.text() for each in node.elements() if each.get("key") == key), "")


def _original(root: Element, block: str) -> Element | None:
    """Return the content of the synced block with this id."""
    for node in root.descendants():
        if node.get("type") == "bodied-sync-block":
            names = (_setting(node, "resource-id").rpartition("/")[2], _setting(node, "local-id"))
            if block in names:
                return child(node, "ac:adf-content")
    return None


def _anchor(url: str, html: str) -> str:
    return f'<a href="{escape(url)}">{html}</a>'


def _titled(title: str) -> str:
    return f"<p><strong>{escape(title)}</strong></p>" if title else ""


def _quote(label: str, title: str, html: str) -> str:
    return f"<blockquote>{_titled(': '.join(filter(None, (label, title))))}{html}</blockquote>"


def _pre(code: str, language: str) -> str:
    named = f' class="language-{escape("".join(language.split()))}"' if language not in ("", "none") else ""
    return f"<pre><code{named}>{escape(code, quote=False)}</code></pre>"
