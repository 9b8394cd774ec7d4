"""What a page says about its owner, its review and its own validity."""

import re
from calendar import monthrange
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from ...config.dates import leading_days
from ...config.owners import owner_of
from ...config.text import one_line
from ...config.yamlread import Value
from ..pages import Declared
from .code import BLOCK, mask
from .sections import plain

# Header keys, strongest first. A label in the body is spelt as one of them.
_OWNER_KEYS = (
    *("owner", "owners", "page_owner", "doc_owner", "content_owner", "policy_owner", "owned_by"),
    *("maintainer", "maintainers", "maintained_by", "dri", "owner_team", "owner_slack", "owner_email"),
    *("ms_author", "владелец", "ответственный"),
)
_CONTACT_KEYS = ("questions", "contact", "contacts", "author", "authors", "ms_reviewer", "manager", "team")
_DUE_KEYS = (
    *("review_by", "review_after", "stale_after", "next_review", "next_review_date", "next_review_due"),
    *("review_due", "review_date", "valid_until", "expires", "expiry_date"),
)
_REVIEWED_KEYS = (
    *("last_reviewed_on", "last_reviewed", "last_review", "last_review_date", "last_reviewed_date"),
    *("reviewed", "reviewed_on", "reviewed_at", "last_verified", "verified", "verified_at", "ms_date"),
    "date_approved",
)
_CHANGED_KEYS = ("updated", "last_updated", "last_updated_date", "last_modified", "lastmod", "effective_date", "date")
_PERIOD_KEYS = (
    *("review_in", "review_every", "review_interval", "review_cycle", "review_frequency", "review_period"),
    *("ms_update_cycle", "review_after", "stale_after"),
)
_WITHDRAWN = ("withdrawn", "outdated", "deprecated", "archived", "obsolete", "superseded", "retired")
_PERIODS = (
    (r"(?:semi|bi|half)[ -]?(?:annual|year)(?:ly)?|twice (?:a year|per year|yearly|annually)", "6mo"),
    (r"biennial(?:ly)?", "2y"),
    (r"annual(?:ly)?|yearly", "1y"),
    (r"quarter(?:ly)?", "3mo"),
    (r"bi-?monthly", "2mo"),
    (r"monthly", "1mo"),
    (r"fortnightly|bi-?weekly", "2w"),
    (r"weekly", "1w"),
)
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")

_WHOLE_PAGE = r"(?:page|doc|document|content|policy|process|runbook|playbook|guide|standard|article|handbook)"
_OWNER_LABEL = re.compile(
    rf"(?:(?P<page>{_WHOLE_PAGE}) )?(?:owner|maintainer|dri|owned by|maintained by|owning team|владелец|ответственный)"
    r"(?:s|\(s\))?(?: ?(?:&|and|/) ?(?:approver|maintainer|author|reviewer|contact|dri)s?)?"
)
_CLUE = re.compile(
    r"own|maintain|dri\b|author|contact|review|verif|updated|modified|effective|valid until|stale|владел|ответств"
)
_ABOUT_PAGE = re.compile(
    r"(?i)owner|maintain|status|review|updated|version|author|contact|approv|date|about|meta|document|summary|overview"
)
_SENTENCE = re.compile(
    rf"(?i)\bthis {_WHOLE_PAGE} is (?:currently )?(?:owned|maintained)(?: and \w+)? by (?:our |the )?"
    r"(.+?)(?:[.;!](?: |$)|,? (?:and (?:is|was|reviewed)|who|which|in|on|so) |$)"
)
_REVIEWER = re.compile(rf"(?i)\breviewed\b.{{0,60}} by the {_WHOLE_PAGE} owner:? (.+?)(?: ?[.;!](?: |$)|$)")
_NOT_IN_A_NAME = re.compile(
    r"(?i)^(?:an?|each|every|all|any\w*|who|when\w*|if|see|ask|contact|please|the (?:person|individual|user|owner))\s"
    r"|\s(?-i:is|are|was|be|has|have|owns?|must|shall|should|can|will|who|that|which|this|their|your?|we|to|please)\s"
    r"|\w:(?:[ ,]|$)|\{\{|^<?https?://|^(?:current |the )*(?:maintainer|owner)s?$"
)
_IN_MANY_NAMES = re.compile(r"of|the|and|or|for|at|on|in|van|von|der?|team|group|guild|squad|leads?|engineering")
_DATED = re.compile(
    r"(?i)\b(?:(?P<reviewed>last (?:reviewed|verified))|(?P<review_by>reviewed again|next review(?: is)?(?: due)?"
    r"|due for review)|(?P<updated>^last (?:updated|modified)))(?: on| by| at)?:? (?=\w)"
)
_DISOWNED = re.compile(
    rf"(?i)(?:\W*+(?:note|warning|notice|important|deprecated|archived)\W++)?\W*+this {_WHOLE_PAGE} "
    r"(?:is|has been|was|has) (?:now )?(withdrawn|deprecated|archived|obsolete|superseded|retired|outdated|out of date"
    r"|moved|no longer (?:maintained|valid|in use))(?:[.!,:;]|$| (?:and|by|to|on|as of)\b)"
)
_CONDITION = re.compile(
    r"(?i)\b(?:if|when|whenever|where|wherever|unless|once|after|every|each|automatically|in (?:parts?|places|some))\b"
)
_SOFTWARE = re.compile(
    r"(?i)\b(?:apis?|endpoints?|plugins?|extensions?|functions?|methods?|class|modules?|packages?|library|sdk|commands?"
    r"|options?|flags?|components?|features?|services?)\b|\w\(\)|^(?:get|post|put|patch|delete) /"
)
_NEXT_LABEL = re.compile(
    r" [|·•] |<br ?/?>|[.,;]?(?<!Last)(?<!Next) (?=(?:Last \w+|Next \w+|Review\w*|Status|Updated)[a-z ]{0,10}:)"
    r"|[.,;] (?=Owners?:)"
)
_ROLE_HEADING = re.compile(
    r"(?i)#+ (?:admin|administrator|guest|viewer|member|developer|editor|reporter|contributor)s?"
)
_FRESHNESS = re.compile(r"<!--\*?(?:\s|#[^\n]{0,200}+){0,20}+freshness:? ?\{([^{}]{0,1000}+)\}")


class Converted(NamedTuple):
    title: str | None
    text: str
    declared: Declared


class _Claim(NamedTuple):
    """A labelled value in the body."""

    label: str
    value: str
    section: str = ""
    """The heading above it. Empty at the top of the page."""
    listed: bool = False
    """Whether it is a list's item or a subsection's heading, which are mostly about one thing of several."""


def declared_in(markdown: str, header: Mapping[str, Value] | None = None) -> Declared:
    """Read the owner and dates from a body (comments included) and its header. The header wins."""
    header = header or {}
    nested = [header.get(key) for key in ("extra", "params", "metadata", "freshness")]
    fields = {key.lower(): value for table in nested if isinstance(table, dict) for key, value in table.items()}
    fields = freshness_comment(markdown) | fields | dict(header)
    lines = _prose(markdown)
    claims = list(_claims(lines, set(_details_of_items(markdown))))
    stated = {re.sub(r"\W+", "_", claim.label.replace("(s)", "s")): claim.value for claim in _page_wide(claims)}
    owner = next(filter(None, (owner_of(fields.get(key)) for key in _OWNER_KEYS)), None) or _body_owner(claims, lines)
    contacts = [fields.get(key) or _name(stated.get(key, "")) or "" for key in _CONTACT_KEYS]
    people = (owner_of(item) for value in contacts for item in (value if isinstance(value, list) else [value]))
    both = {**stated, **fields}
    reviewed = _date(fields, _REVIEWED_KEYS) or _date(stated, _REVIEWED_KEYS)
    return Declared(
        owner=owner,
        suggestions=tuple(dict.fromkeys(name for name in people if name and name != owner)),
        review_by=_due(both, reviewed),
        reviewed_at=reviewed,
        withdrawn=_withdrawn(fields, lines),
    )


def freshness_comment(markdown: str) -> dict[str, Value]:
    """The fields of g3doc's `<!--* freshness: { owner: 'ann' } *-->`."""
    match = _FRESHNESS.search(mask(markdown)) if "freshness" in markdown else None
    return dict(re.findall(r"(\w+): ?['\"]([^'\"]*)['\"]", match[1])) if match else {}


def _prose(markdown: str) -> list[str]:
    """The lines, with those of code blocks and comments blank."""
    masked = mask(markdown)
    if "<!--" in masked:
        masked = re.sub(r"(?s)<!--.*?(?:-->|\Z)", lambda found: re.sub(r"[^\n]+", BLOCK, found[0]), masked)
    rows = zip(markdown.split("\n"), masked.split("\n"), strict=True)
    return ["" if shape.lstrip().startswith(BLOCK) else line[:600].partition("<!--")[0].strip() for line, shape in rows]


def _details_of_items(markdown: str) -> Iterator[int]:
    """Yield the numbers of the list items that are indented under a line which is not about the page."""
    parent = ""
    for number, line in enumerate(markdown.split("\n")):
        if not line.startswith(("  ", "\t")):
            parent = "" if line.startswith("#") else line[:200]
        elif parent and line.lstrip().startswith(("- ", "* ", "+ ")) and not _ABOUT_PAGE.search(parent):
            yield number


def _claims(lines: list[str], ignored: set[int]) -> Iterator[_Claim]:
    section, chapter, titled, budget = "", "", False, 2000
    table_start = 0
    describes_roles = any(_ROLE_HEADING.fullmatch(line) for line in lines)
    for number, line in enumerate(lines):
        if not line.startswith("|"):
            table_start = number + 1
        if heading := line.startswith("#") and re.match(r"#{1,6} ", line):
            opens_page = number == 0 and not any(other.startswith(heading[0]) for other in lines[1:])
            section = "" if not titled and (line.startswith("# ") or opens_page) else line
            chapter = chapter if line.startswith("###") else section
            titled = True
        if number in ignored or (heading and describes_roles):
            continue
        if not _CLUE.search(line.lower()) or (budget := budget - 1) < 0:
            continue
        if line.startswith("|"):
            yield from _table_claims(lines[table_start : table_start + 30], number - table_start, section)
            continue
        bullet = re.match(r"[> ]*+(?:[-*+]|\d+\.) ", line)
        text = plain(line[bullet.end() if bullet else 0 :].lstrip("#> ").removesuffix("\\"))
        for part in re.split(_NEXT_LABEL, text):
            label, colon, value = part.replace("::", ":").partition(":")
            if not value.strip() and (colon or heading or line.startswith("**")):
                value = _value_below(lines[number + 1 : number + 12])
            is_title = bool(heading and not colon)
            under = (chapter if line.startswith("###") else "") if is_title else section
            label = re.sub(r"^\W+", "", label).strip().lower()
            yield _Claim(label, value.strip(), under, bool(bullet or (is_title and under)))
        if sentence := _SENTENCE.search(text) or _REVIEWER.search(text):
            yield _Claim("page owner", sentence[1])
        for dated in _DATED.finditer(text):
            yield _Claim(dated.lastgroup or "", text[dated.end() :], "" if "this page" in text.lower() else section)


def _value_below(lines: list[str]) -> str:
    block = "\n".join(lines).strip().partition("\n\n")[0].split("\n")
    if block[0].startswith(("- ", "* ")):
        items = (plain(line[2:]) for line in block if line.startswith(("- ", "* ")))
        return ", ".join(takewhile(lambda item: not item.endswith(":"), items))
    value = plain(block[0].removeprefix(": "))
    return "" if re.match(r"#+ |\||[\w ]+:(?: |$)", value) else value


def _table_claims(table: list[str], index: int, section: str) -> Iterator[_Claim]:
    """Yield a row's labelled values, if the table is about the page: two columns, or a single row."""
    if index >= len(table):
        return
    size = next((n for n, line in enumerate(table) if not line.startswith("|")), len(table))
    head, row = _cells(table[0]), _cells(table[index])
    about = sum(bool(_ABOUT_PAGE.search(cell)) or cell.lower() in ("title", "page", "team", "dri") for cell in head)
    if index == 0 and size == 3 and about == len(head) and not _ABOUT_PAGE.match(_cells(table[2])[0]):
        yield from (_Claim(a.lower(), b, section) for a, b in zip(head, _cells(table[2]), strict=False))
    elif len(row) == 2 and not table[index].lstrip("| ").startswith("`"):
        glossary = re.search(
            r"(?i)\b(?:tags?|roles?|labels?|terms?|description|meaning|example|permissions?)\b", table[0]
        )
        column_title = index == 0 and size > 2 and not any(_ABOUT_PAGE.search(_cells(r)[0]) for r in table[2:size])
        if not glossary and not column_title:
            yield _Claim(
                row[0].lower().rstrip(": "), re.sub(r"^- |(<br>)- ", r"\1", row[1]).replace("<br>", ", "), section
            )


def _cells(row: str) -> list[str]:
    return [plain(cell) for cell in re.split(r"(?<!\\)\|", row.removeprefix("|").removesuffix("|"))]


def _page_wide(claims: list[_Claim]) -> list[_Claim]:
    """Return the claims about the whole page, weakest first. Labels that sections repeat are left out."""
    labels = [claim.label for claim in claims if claim.value]
    once = {label for label, count in Counter(labels).items() if count == 1 and re.search("review|author", label)}
    return [claim for claim in reversed(claims) if claim.value and (not claim.section or claim.label in once)]


def _body_owner(claims: list[_Claim], lines: list[str]) -> str | None:
    labelled = [(claim, match["page"]) for claim in claims if (match := _OWNER_LABEL.fullmatch(claim.label))]
    explicit = [claim for claim, page in labelled if page]
    bare = [claim for claim, page in labelled if not page]
    sections = {claim.section for claim in bare if claim.section}
    about_page = {section for section in sections if len(sections) == 1 and _ABOUT_PAGE.search(section)}
    on_top = [claim for claim in bare if not claim.section or claim.section in about_page]
    chapters = [line for line in lines if re.match("#{2,6} ", line)]
    at_an_end = (*chapters[:1], *chapters[-1:])  # One in the middle of a page is about its section.
    alone = [claim for claim in bare if len(bare) == 1 and not claim.listed and claim.section in at_an_end]
    for group in (explicit, on_top, alone):
        named = [(claim.label, name) for claim in group if (name := _name(claim.value))]
        # One label with several values is a list of things and their owners.
        if named and (group is explicit or len({name for label, name in named if label == named[0][0]}) == 1):
            return named[0][1]
    return None


def _name(value: str) -> str | None:
    """Return the owner that `value` names, or None if it reads as a sentence or a description."""
    value = re.split(r"(?<=\w{3})\. ", value)[0].rstrip(". ").removeprefix("User:")
    value = re.sub(r"^<([^<>]+@[^<>]+)>$", r"\1", value)
    bare = re.sub(r"\([^()]*+\)", "", value)
    if _NOT_IN_A_NAME.search(bare):
        return None
    for words in map(str.split, bare.split(",")):
        common = [word for word in words if word.isalpha() and word.islower() and not _IN_MANY_NAMES.fullmatch(word)]
        if len(common) > 2 or len(words) > 8:
            return None
    return owner_of(value)


def _date(fields: Mapping[str, Value], keys: tuple[str, ...]) -> datetime | None:
    """Return the first date under `keys`. An ambiguous one is read as the earlier day, to err towards stale."""
    for key in keys:
        if isinstance(value := fields.get(key), str) and (days := leading_days(value)):
            return days[0] if key == "ms_date" else min(days)
    return None


def _due(fields: Mapping[str, Value], reviewed: datetime | None) -> datetime | None:
    if due := _date(fields, _DUE_KEYS):
        return due
    start = reviewed or _date(fields, _CHANGED_KEYS)
    periods = (str(fields[key]).lower().strip(". ") for key in _PERIOD_KEYS if key in fields)
    return next(filter(None, (_after(start, period) for period in periods)), None) if start else None


def _after(start: datetime, period: str) -> datetime | None:
    period = re.sub(r"^(?:at least |once |every |each |per |an? )+", "", period)
    period = next((short for words, short in _PERIODS if re.match(rf"(?:{words})\b", period)), period)
    period = re.sub(rf"^(?:{'|'.join(_NUMBERS)})\b", lambda word: str(_NUMBERS.index(word[0]) + 1), period)
    match = re.match(r"(\d{1,4})?[ -]?(d|w|mo|m\b|y)(?:ays?|eeks?|nths?|ears?)?\b", period)
    if not match:
        return None
    count, unit = int(match[1] or 1), match[2][0]
    try:
        if unit in "dw":
            return start + timedelta(days=count * (7 if unit == "w" else 1))
        year, month = divmod(start.year * 12 + start.month - 1 + count * (12 if unit == "y" else 1), 12)
        return start.replace(year=year, month=month + 1, day=min(start.day, monthrange(year, month + 1)[1]))
    except (ValueError, OverflowError):
        return None


def is_marked(fields: Mapping[str, Value], word: str) -> bool:
    flagged = str(fields.get(word)).lower() in ("true", "yes")
    return flagged or any(str(fields.get(key)).lower() == word for key in ("layout", "status"))


def _withdrawn(fields: Mapping[str, Value], lines: list[str]) -> str | None:
    for key in ("redirect_to", "moved_to", "superseded_by"):
        target = fields.get(key)
        target = target[0] if isinstance(target, list) and target else target
        if target and str(target).lower() not in ("false", "null", "none", "n/a", "~", "-"):
            return (
                f"it {'is superseded by' if key == 'superseded_by' else 'redirects to'} {one_line(str(target))[:200]}"
            )
    for word in _WITHDRAWN:
        if is_marked(fields, word) and not (word == "deprecated" and _documents_software(fields, lines)):
            return f"it is marked as {word}"
    for line in [line for line in lines[:12] if line][:4]:
        if line.startswith("##"):
            break
        notice = _DISOWNED.match(text := plain(line))
        if notice and not _CONDITION.search(re.split(r"[.!;:](?: |$)", text[notice.end(1) :])[0]):
            return f"it says that it {'has' if notice[1].lower() == 'moved' else 'is'} {notice[1].lower()}"
    return None


def _documents_software(fields: Mapping[str, Value], lines: list[str]) -> bool:
    """Whether the page documents software, so that `deprecated` describes its subject and not the page."""
    title = fields.get("title") or next((line for line in lines[:12] if line.startswith("# ")), "")
    name = str(title).removeprefix("# ")
    if re.match(r"(?i)adr\b|\d|use\b|decision", name):  # A deprecated decision is no longer in force.
        return False
    return any(key in fields for key in ("api", "openapi")) or _SOFTWARE.search(name) is not None
