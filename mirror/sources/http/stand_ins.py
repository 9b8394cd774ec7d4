"""Sign-in and error pages, which servers send with status 200 in place of the page that was asked for."""

import re
from functools import lru_cache
from typing import NamedTuple

from ....config.errors import InputError
from ...convert.tree import HEADINGS, Element, names, parse
from ...convert.webpage import main_content, measure, redirect_of, title_in

_SIGN_IN = re.compile(
    r"(?:please |you must |you need to |user |account )?(?:(?:log|sign) ?-?(?:in|on)|single sign-on)"
    r"(?: (?:required|page|to .{1,60}|with .{1,60}|or (?:sign up|register)))?|(?:401\W{0,3})?unauthori[sz]ed"
    r"|(?:authentication|authori[sz]ation) required|(?:your )?session (?:has )?(?:expired|timed out)"
    r"|(?:choose|pick) an account|anmeld(?:en|ung)|connexion|se connecter|iniciar sesión|вход|войти|登录|ログイン"
)
_SIGN_IN_PLACE = re.compile(
    r"(?i)(?<![a-z])(?:log[-_]?(?:in|on)|sign[-_]?in|(?:service|user)login|sso|saml2?|oauth2?|auth|authorize|idp)"
    r"(?![a-z])"
)
_ERROR = re.compile(
    r"(?!(?:http|443|465)$)(?:(?:oops|sorry|whoops|error|http|http error|http status)\W{0,3})?"
    r"(?:[45]\d\d\W{0,3}(?:error\W{0,3})?)?"
    r"(?:(?:(?:this |that |the )?(?:page|file|document|site|article) )?(?:(?:was |could |can)?not (?:be )?found"
    r"|(?:does not|doesn.t) exist|(?:is )?(?:not available|unavailable))|we (?:can.t|couldn.t|could not) find .{1,40}"
    r"|(?:an? )?(?:(?:internal|unexpected|server|application|database|fatal|proxy) )*error(?: (?:has )?occurred)?"
    r"|something went wrong|bad gateway|bad request|gateway time-?out|no healthy upstream"
    r"|(?:service |site )?(?:temporarily )?unavailable"
    r"|forbidden|unauthori[sz]ed|(?:access|permission) (?:denied|error)|too many requests|rate limit exceeded"
    r"|(?:(?:this |the )?(?:site|wiki|service|we) ?(?:is |are |.re )?)?(?:currently |temporarily )?"
    r"(?:under|down for|undergoing|offline for|in) (?:scheduled )?maintenance|maintenance mode"
    r"|(?:we.ll )?be (?:right )?back(?: soon| shortly)?|this site is having problems"
    r"|just a moment|attention required|checking your browser.{0,40}|redirecting|loading"
    r"|(?:please |you need to )?enable javascript.*"
    r"|страница не найдена|seite nicht gefunden|page introuvable|página no encontrada)?"
)
_APOLOGY = re.compile(
    r"(?i)try again|check back|be back|back (?:soon|shortly|online)|sorry for|in progress|unavailable"
)
_ABOUT_ERRORS = re.compile(r"(?<!http )\bstatus\b|runbook|playbook|troubleshoot|how to|incident|post-?mortem|alert")
_NEEDS_SCRIPTS = re.compile(r"(?i)(?:enable|requires?|turn on|without) javascript|javascript (?:is required|enabled)")
_ACCOUNT_WORDS = re.compile(r"(?i)password|username|(?:log|sign) ?-?in|welcome back|account")
_TURNED_AWAY = re.compile(
    r"(?i)your session (?:has )?(?:expired|timed out)"
    r"|(?:log|sign)(?:ged|ed)? ?in to (?:continue|(?:view|see|access) this (?:page|content|site))"
)
_SENT_ON = re.compile(rf"{_TURNED_AWAY.pattern}|(?:continue|(?:log|sign) ?in) (?:with|using)|redirect")
_MARGINS = names("aside nav header footer dialog")


class _Glance(NamedTuple):
    """The parts of a page that show whether it is a sign-in or error page."""

    labels: list[str]
    """The parts of the title and of the first heading, in lower case."""
    text: str
    """The main content below that heading."""
    substantial: bool
    """It has the length or the structure of a real page."""
    inputs: list[Element]
    asks_password: bool
    """Whether it has a password field, other than in a sidebar's login box."""
    leads_to: str
    """Where its forms and its redirect go."""


def is_sign_in_address(address: str) -> bool:
    return _SIGN_IN_PLACE.search(address) is not None


def looks_like_sign_in(html: str) -> bool:
    """Whether this is a login or single-sign-on page, rather than a page that has a login box."""
    page = _glance(html)
    if page is None:
        return False
    if re.search(r'"wgCanonicalSpecialPageName": ?"(?:Userlogin|Badtitle)"', html):
        return True
    if any(field.get("name") in ("SAMLRequest", "SAMLResponse") for field in page.inputs):
        return True
    password = any(map(_is_password, page.inputs))
    titled = any(_SIGN_IN.fullmatch(label) for label in page.labels)
    if (password and titled) or (page.asks_password and len(page.text) < 1200):
        return True
    if page.substantial:
        return False
    bare, brief = len(page.text) < 15, len(page.text) < 200
    if password:
        return bare or (brief and _ACCOUNT_WORDS.search(" ".join([*page.labels, page.text])) is not None)
    if titled:
        return True
    if is_sign_in_address(page.leads_to):
        return bare or _SENT_ON.search(page.text) is not None
    return brief and _TURNED_AWAY.search(page.text) is not None


def looks_like_error(html: str) -> bool:
    """Whether this is a maintenance, error or not-found page, rather than a page about such things."""
    page = _glance(html)
    if page is None or looks_like_sign_in(html):
        return False
    if '<div class="noarticletext' in html:  # MediaWiki's page for a title that it lacks.
        return True
    if page.substantial or any(_ABOUT_ERRORS.search(label) for label in page.labels):
        return False
    if any(_ERROR.fullmatch(label) for label in page.labels):
        return True
    if len(page.text) < 120 and _NEEDS_SCRIPTS.search(page.text if len(page.text) > 15 else html):
        return True
    return any(label.endswith("maintenance") for label in page.labels) and _APOLOGY.search(page.text) is not None


@lru_cache(maxsize=1)
def _glance(html: str) -> _Glance | None:
    try:
        root = parse(html)
    except InputError:
        return None
    elements = list(root.descendants())
    leads_to = [redirect_of(elements) or "", *(element.get("action") for element in elements if element.tag == "form")]
    title, asks_password = title_in(elements), _asks_password(root)  # Finding the content prunes the tree.
    content = main_content(root)
    inside = list(content.descendants())
    heading = next((element.text() for element in inside if element.tag in HEADINGS), "")
    text = " ".join(" ".join(node for node in content.walk() if isinstance(node, str)).split()).removeprefix(heading)
    sizes = measure(content)
    facts = sum(
        e.tag in ("tr", "pre", "h2", "h3") or (e.tag == "li" and not sizes[e].mostly_links) for e in inside[:100]
    )
    labels = [
        part.strip(" .!…#*")
        for label in (title, heading or (text if len(text) < 60 else text.partition(". ")[0]))
        for part in re.split(r" [-|–—·•:»]+ |: |[.!] | ?[\[\]]", label[:200].lower())
    ]
    return _Glance(
        [label for label in labels if label],
        text.strip(),
        len(text) - sizes[content].linked > 700 or facts > 3,
        [element for element in elements if element.tag == "input"],
        asks_password,
        " ".join(leads_to),
    )


def _asks_password(element: Element) -> bool:
    if element.tag in _MARGINS or "sidebar" in element.get("class") + element.get("id"):
        return False
    return _is_password(element) or any(map(_asks_password, element.elements()))


def _is_password(element: Element) -> bool:
    return element.tag == "input" and element.get("type").lower() == "password"
