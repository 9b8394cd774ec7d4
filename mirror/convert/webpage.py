"""Whole web pages: where the content is, and whether the page only stands in for the one that was asked for."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...config.errors import InputError
from .simplify import prune
from .tree import HEADINGS, Element, names, parse

_CONTENT_IDS = ("mw-content-text", "main-content", "content", "main")
_FURNITURE_ROLES = names("navigation contentinfo search menu menubar toolbar dialog")
_FURNITURE = re.compile(
    r"(?i)(?:^| )(?:(?:site|page|md|wy|top|main)[-_])?(?:nav|navbar|navigation|sidebar"
    r"|sphinxsidebar|footer|breadcrumbs?"
    r"|pagination|skip-?(?:link|nav)|cookies?[-_](?:banner|consent|notice|bar)|edit-?(?:this-)?page|edit-link)(?: |$)"
)
_SIGN_IN = re.compile(
    r"(?:please |you must |you need to |user |account )?(?:(?:log|sign) ?-?(?:in|on)|single sign-on|sso|authenticate)"
    r"(?: (?:required|page|to .{1,40}|with .{1,40}|or (?:sign up|register)))?"
    r"|(?:authentication|authori[sz]ation) required|(?:your )?session (?:has )?(?:expired|timed out)"
    r"|(?:choose|pick) an account|anmeld(?:en|ung)|connexion|se connecter|iniciar sesión|вход|войти|登录|ログイン"
)
_ERROR = re.compile(
    r"(?:(?:oops|sorry|whoops|error|http|http error|http status)\W{0,3})?(?:(?:40[0134]|410|429"
    r"|50[0234])\W{0,3}(?:error\W{0,3})?)?"
    r"(?:(?:(?:this |that |the )?(?:page|file|document|site|article) )?(?:(?:was |could |can)?not (?:be )?found"
    r"|(?:does not|doesn.t) exist|(?:is )?(?:not available|unavailable))|we (?:can.t|couldn.t|could not) find .{1,40}"
    r"|(?:internal )?server error|(?:application|database|internal|unexpected) error"
    r"|an (?:unexpected )?error (?:has )?occurred"
    r"|something went wrong|bad gateway|bad request|gateway time-?out|(?:service )?(?:temporarily )?unavailable"
    r"|forbidden|unauthori[sz]ed|(?:access|permission) (?:denied|error)|too many requests|rate limit exceeded"
    r"|(?:(?:this |the )?(?:site|wiki|service|we) ?(?:is |are |.re )?)?(?:currently |temporarily )?"
    r"(?:under|down for|undergoing|offline for|in) (?:scheduled )?maintenance|maintenance mode"
    r"|(?:we.ll )?be (?:right )?back"
    r"(?: soon| shortly)?|just a moment|attention required|checking your browser.{0,40}|this site is having problems"
    r"|страница не найдена|seite nicht gefunden|page introuvable|página no encontrada)?"
)
_APOLOGY = re.compile(r"(?i)try again|check back|be back|back (?:soon|shortly|online)|sorry for")
_ABOUT_ERRORS = re.compile(r"(?<!http )\bstatus\b|runbook|playbook|troubleshoot|how to|incident|post-?mortem|alert")
_NEEDS_SCRIPTS = re.compile(r"(?i)(?:enable|requires?|turn on|without) javascript|javascript (?:is required|enabled)")
_ACCOUNT_WORDS = re.compile(r"(?i)password|username|(?:log|sign) ?-?in|welcome back|account")
_TURNED_AWAY = re.compile(
    r"(?i)your session (?:has )?(?:expired|timed out)"
    r"|(?:log|sign)(?:ged|ed)? ?in to (?:continue|(?:view|see|access) this (?:page|content|site))"
)
_SENT_ON = re.compile(rf"{_TURNED_AWAY.pattern}|(?:continue|(?:log|sign) ?in) (?:with|using)|redirect")


def title_in(elements: list[Element]) -> str:
    return next((element.text() for element in elements if element.tag == "title"), "")


def redirect_of(elements: list[Element]) -> str | None:
    for element in elements:
        refresh = element.tag == "meta" and element.get("http-equiv").lower() == "refresh"
        if refresh and (match := re.match(r"(?i)\d ?[;,] ?url=['\"]?([^'\"]+)", element.get("content"))):
            return match[1]
    return None


def main_content(root: Element) -> Element:
    """The part of the page that a visitor came for, with its heading. Changes the tree."""
    _apply_styles(root)
    prune(root)
    elements = list(root.descendants())
    content = _content_among(elements) or root
    _drop_furniture(content, len(content.text()), page_level=content.tag != "article")
    titles = [element for element in elements if element.tag == "h1"]
    if len(titles) == 1 and titles[0] not in content.descendants():
        content.children.insert(0, titles[0])
    return content


def _apply_styles(root: Element) -> None:
    """Honour the page's own rules of the form `.name {display: none}`."""
    elements = list(root.descendants())
    shown: dict[str, bool] = {}
    depth = 0
    for part in "".join(e.text() for e in elements if e.tag == "style")[:500_000].split("}"):
        *selectors, rules = part.split("{")
        if selectors and (display := re.search(r"display ?: ?(\w+)|visibility ?: ?(hidden)", rules)):
            hides = display[1] in ("none", None)
            for selector in selectors[-1].split(","):
                if not hides:  # Some state of the page shows it.
                    shown |= dict.fromkeys(re.findall(r"[.#][\w-]+", selector), True)
                elif depth == 0 and len(selectors) == 1:
                    shown.setdefault(selector.strip(), False)
        depth = max(depth + len(selectors) - 1, 0)
    for element in elements if shown else ():
        own = [f"#{element.get('id')}", *(f".{name}" for name in element.classes)]
        if {shown[name] for name in own if name in shown} == {False}:
            element.attributes["hidden"] = ""


def _content_among(elements: list[Element]) -> Element | None:
    mains = [element for element in elements if element.tag == "main" or element.get("role") == "main"]
    by_id = {element.get("id"): element for element in elements}
    candidates = [by_id[name] for name in _CONTENT_IDS[:1] if name in by_id] + mains[:1]
    if found := next((element for element in candidates if element.text()), None):
        return found
    # Weaker signs count only where they hold most of the text: a board's one card is an article too.
    articles = [element for element in elements if element.tag == "article"]
    candidates = [by_id[name] for name in _CONTENT_IDS if name in by_id] + (articles if len(articles) == 1 else [])
    size = sum(len(child.strip()) for element in elements for child in element.children if isinstance(child, str))
    return next((element for element in candidates if len(element.text()) > 0.8 * size), None)


def _drop_furniture(element: Element, size: int, *, page_level: bool) -> None:
    if element.tag in HEADINGS or element.tag in ("pre", "td"):
        return
    element.children = [c for c in element.children if isinstance(c, str) or not _is_furniture(c, size, page_level)]
    for child in element.elements():
        _drop_furniture(child, size, page_level=page_level and child.tag not in ("article", "section", "li"))


def _is_furniture(element: Element, size: int, page_level: bool) -> bool:
    if element.tag == "button":  # Unless it is the title of something that folds.
        return "aria-expanded" not in element.attributes and len(element.text()) < 40
    if element.tag == "dialog" or element.get("role") in _FURNITURE_ROLES or (page_level and element.tag == "footer"):
        return True
    if element.tag == "form":
        return _asks_password(element) and len(element.text()) < 300
    if (page_level and element.tag in ("header", "aside")) or element.get("role") == "banner":
        return _mostly_links(element)
    named = element.attributes and _FURNITURE.search(f"{element.get('class')} {element.get('id')}")
    if not named or element.tag in HEADINGS or element.tag in ("body", "section", "code"):
        return False
    if any(child.tag in HEADINGS for child in element.elements()[:2]) or not page_level:  # It may be on that topic.
        return _mostly_links(element)
    return len(element.text()) * 2 < size or _mostly_links(element)


def _mostly_links(element: Element) -> bool:
    return sum(len(link.text()) for link in element.descendants() if link.tag == "a") * 2 >= len(element.text())


def _asks_password(element: Element) -> bool:
    return any(e.tag == "label" and "password" in e.text().lower() for e in element.descendants())


class _Glance(NamedTuple):
    """What a person takes in at first sight."""

    labels: list[str]
    """The parts of the title and of the first heading, in lower case."""
    text: str
    """The main content below that heading."""
    substantial: bool
    """It has the length or the structure of a real page."""
    inputs: list[Element]
    leads_to: str
    """Where its forms and its redirect go."""


@lru_cache(maxsize=1)
def _glance(html: str) -> _Glance | None:
    try:
        root = parse(html)
    except InputError:
        return None
    elements = list(root.descendants())
    leads_to = [redirect_of(elements) or "", *(element.get("action") for element in elements if element.tag == "form")]
    content = main_content(root)
    inside = list(content.descendants())
    heading = next((element.text() for element in inside if element.tag in HEADINGS), "")
    text = " ".join(" ".join(node for node in content.walk() if isinstance(node, str)).split()).removeprefix(heading)
    linked = sum(len(element.text()) for element in inside if element.tag == "a")
    facts = sum(e.tag in ("tr", "pre", "h2", "h3") or (e.tag == "li" and not _mostly_links(e)) for e in inside[:100])
    labels = [
        part.strip(" .!…")
        for label in (title_in(elements), heading or (text if len(text) < 60 else ""))
        for part in re.split(r" [-|–—·•:]+ |: |[.!] | ?[\[\]]", label[:200].lower())
    ]
    return _Glance(
        [label for label in labels if label],
        text.strip(),
        len(text) - linked > 700 or facts > 3,
        [element for element in elements if element.tag == "input"],
        " ".join(leads_to),
    )


def looks_like_sign_in(html: str) -> bool:
    """Whether this is a login or single-sign-on page, rather than a page that has a login box."""
    page = _glance(html)
    if page is None:
        return False
    if re.search(r'"wgCanonicalSpecialPageName": ?"(?:Userlogin|Badtitle)"', html):
        return True
    if any(field.get("name") in ("SAMLRequest", "SAMLResponse") for field in page.inputs):
        return True
    password = any(field.get("type").lower() == "password" for field in page.inputs)
    titled = any(_SIGN_IN.fullmatch(label) for label in page.labels)
    if page.substantial:
        return password and titled and len(page.text) < 2000
    bare, brief = len(page.text) < 15, len(page.text) < 200
    if password:
        return titled or bare or (brief and _ACCOUNT_WORDS.search(" ".join([*page.labels, page.text])) is not None)
    if titled or re.search(r"(?i)log-?in|sign-?in|\bsso\b|saml|oauth|authorize", page.leads_to):
        asks_name = any(field.get("type") == "email" or "user" in field.get("name") for field in page.inputs)
        return bare or (titled and asks_name) or _SENT_ON.search(page.text) is not None
    return brief and _TURNED_AWAY.search(page.text) is not None


def looks_like_error(html: str) -> bool:
    """Whether this is a maintenance, error or not-found page, rather than a page about such things."""
    page = _glance(html)
    if page is None:
        return False
    if re.search(r'<div class="noarticletext\b', html):  # MediaWiki's page for a title that it lacks.
        return True
    if page.substantial or any(_ABOUT_ERRORS.search(label) for label in page.labels):
        return False
    if any(_ERROR.fullmatch(label) for label in page.labels):
        return True
    if len(page.text) < 120 and _NEEDS_SCRIPTS.search(page.text if len(page.text) > 15 else html):
        return True
    return any(label.endswith("maintenance") for label in page.labels) and _APOLOGY.search(page.text) is not None
