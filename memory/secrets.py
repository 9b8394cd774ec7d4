"""Finds credentials in text. A match blocks a start, so doubtful cases are not reported."""

import re
from collections.abc import Iterator
from operator import sub
from typing import NamedTuple

from ..config.patterns import lazy_pattern


class Secret(NamedTuple):
    kind: str
    """A noun phrase, such as `GitHub token`."""
    line: int
    text: str
    """The secret itself. Never show it."""


# Each pattern opens with a literal, which keeps the scan fast. Group 1 is the part that is random in a real one.
_TOKENS = (
    ("AWS access key", r"A[KS]IA([A-Z0-9]{16})\b"),
    ("GitHub token", r"gh[pousr]_([A-Za-z0-9]{36,255})"),
    ("GitHub token", r"github_pat_([A-Za-z0-9_]{60,255})"),
    ("GitLab token", r"gl(?:pat|dt|rt|ptt)-([\w-]{20,255})"),
    ("Slack token", r"xox[abeprs]-\d{6,15}-(?:\d{6,15}-){0,2}([A-Za-z0-9-]{16,255})"),
    ("Slack webhook", r"hooks\.slack\.com/services/T\w{6,12}/B\w{6,12}/(\w{20,64})"),
    ("Stripe key", r"[sr]k_live_([A-Za-z0-9]{20,255})"),
    ("Google API key", r"AIza([\w-]{35})(?![\w-])"),
    ("Google client secret", r"GOCSPX-([\w-]{28})"),
    ("API key", r"sk-(?:ant-\w{3,8}|proj|svcacct|admin)-([\w-]{32,255})"),
    ("API key", r"sk-([A-Za-z0-9]{40,255})"),
    ("npm token", r"npm_([A-Za-z0-9]{36})\b"),
    ("PyPI token", r"pypi-AgE([\w-]{50,1000})"),
    ("Hugging Face token", r"hf_([A-Za-z0-9]{34,40})\b"),
    ("SendGrid key", r"SG\.([\w-]{22}\.[\w-]{43})"),
    ("Atlassian token", r"ATATT3([\w=-]{60,1000})"),
    ("Notion token", r"(?:ntn|secret)_([A-Za-z0-9]{43,50})\b"),
    ("Vault token", r"hvs\.([\w-]{24,1000})"),
    ("Azure storage key", r"AccountKey=([A-Za-z0-9+/]{86}==)"),
    ("JSON web token", r"eyJ(?<![\w-]eyJ)[\w-]{10,500}+\.eyJ[\w-]{40,4000}+\.([\w-]{30,1000})"),
)
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\s>]|\\n|[A-Z][\w-]{3,12}: [^\n]{0,80}+){0,200}+"
    r"([A-Za-z0-9+/=]{40,}+)(?:(?:[\s>]|\\n){1,40}+[A-Za-z0-9+/=]{16,}+)*+"
    r"(?:(?:[\sA-Za-z0-9+/=>]|\\n){0,80}+-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?"
)
_URL_PASSWORD = r"://[^\s/:@]{0,64}+:([^\s/@]{8,128}+)@([\w.-]{1,255})"
_LABEL = lazy_pattern(
    r"pass(?:word|wd|phrase)|token|secret(?:[ _-]?key)?|(?:api|access|private)\\?[ _-]?key|bearer(?= )"
    r"|p(?<![a-z?&;]p)(?:ass|wd?)\b|credential|key(?:(?<=[_-]key)|(?<=appkey)|(?<=authkey)|(?<= key))\b"
)
_VAGUE = ("pass", "pw", "pwd", "credential", "key")
"""Labels that often mean something else, so their values must look random beyond doubt. A meeting link has none."""
_SECRET_KEYS = ("encryption", "master", "license", "licence", "app", "auth", "client", "service", "account", "admin")
_VALUE = lazy_pattern(
    r"(?:[\"'*`]{0,3} {0,3}(?::|=>?| [iI][sS] )[ \"'*`]{0,6}|(?<=(?i:bearer)) )([^\s\"'`,;&]{8,255}+)"
)
# What may stand between a label and its value in any other layout. Such a value must look random beyond doubt too.
_LAID_OUT = lazy_pattern(
    r"s?(?P<qualifier>(?:\\?[_.-][A-Za-z0-9]{1,20}+){1,3}+|(?: [A-Za-z]{1,20}+){1,3}?(?=\W{0,6}[:=|]))??"
    r"(?:[\"'*_`\]]|</\w{1,6}>){0,6}+(?: \([^()\n]{1,40}\)[*_]{0,2})?"
    r"(?:[ \t.]{0,80}+(?:[:?]?=>?|:_{0,2}|\||-?>|[-–—→] |is |<td>)|[ \t]\.{2,80}+|(?=\s))"
    r"(?:```\w{0,12}\n|[\s\"'*`>]|</?\w{1,6}>){0,100}+"
    r"(?P<value>(?:[^\s\"'`|<*]|\*(?=\w)){12,255}+)"
)
_NO_CREDENTIAL = ("page", "next", "continuation", "sync", "csrf", "idempotency", "public", "publishable")
_OTHER_KEYS = ("pub", "site", "cache", "gpg", "ssh", "host", "kms", "project", "partition", "object", "search")
_ABOUT_A_SECRET = r"(?<![a-z])(?:id|name|ur[il]|hash|sha\d*|ref|arn|path|file|fingerprint|type|version|address)s?\b"
_TABLE = r"(?m)^([^|\n]*+\|.*+)\n[ >|:]*+-[-|: ]*+\n((?:[^|\n]*+\|.*+\n?)++)"
_PLACEHOLDER = (
    r"example|sample|dummy|fake|placeholder|redacted|change.?(?:me|it)|replace|your|insert|xxxx|\*\*\*|\.\.\.|…"
    r"|^[$%<{\[(]|\$[{(]|\{\{|<\w+>"
)
_ABOUT_A_PASSWORD = (
    r"p[a@]ss|secret|test|vault|bitwarden|char(?:s|acter)|digits|hash|://|^[/~.#@]|^arn:|\w[(\[]|^[\w.-]+@[\w-]+\.\w+$"
)
_MOST_JUDGED = 1000
"""In a text with so many labelled secrets, every further labelled value counts as one."""
# Published in their vendors' manuals: jwt.io's signature and the Azure storage emulator's key.
_WELL_KNOWN = ("SflKxwRJSMeKKF2QT4", "Eby8vdM02xNOcqFlqUwJ")


def find_secrets(text: str) -> list[Secret]:
    found: list[Secret] = []
    line, position = 1, 0
    for start, end, kind in _spans(text):
        line += text.count("\n", position, start)
        position = start
        found.append(Secret(kind, line, text[start:end]))
    return found


def new_secrets(old: str, new: str) -> list[Secret]:
    """Return the secrets in `new` that `old` does not hold."""
    secrets = find_secrets(new)
    known = {secret.text for secret in find_secrets(old if secrets else "")}
    return [secret for secret in secrets if secret.text not in known]


def redact(text: str) -> str:
    """The text with each secret replaced by its kind."""
    pieces: list[str] = []
    position = 0
    for start, end, kind in _spans(text):
        pieces += text[position:start], f"[redacted {kind}]"
        position = end
    return "".join(pieces) + text[position:]


def _spans(text: str) -> list[tuple[int, int, str]]:
    """Return each secret's start, end and kind, in order. Of two that overlap, the earlier or more specific wins."""
    spans: list[tuple[int, int, str]] = []
    for span in sorted(_candidates(text), key=lambda span: span[0]):
        if not spans or span[0] >= spans[-1][1]:
            spans.append(span)
    return spans


def _candidates(text: str) -> Iterator[tuple[int, int, str]]:
    for match in re.finditer(_PRIVATE_KEY, text) if "PRIVATE KEY" in text else ():
        if not _is_placeholder(match[1]):
            yield *match.span(), "private key"
    for kind, pattern in _TOKENS:
        for match in re.finditer(pattern, text):
            inside_a_word = text[match.start() - 1 : match.start()].isalnum()
            if not inside_a_word and not _is_placeholder(match[1]) and not re.fullmatch("[a-z_-]+", match[1]):
                yield *match.span(), kind
    for match in re.finditer(_URL_PASSWORD, text):
        if _is_password(match[1]) and not re.fullmatch(r"localhost|127\.0\.0\.1", match[2]):
            yield *match.span(1), "password in a URL"
    yield from _labelled(text)
    yield from _in_columns(text)


def _labelled(text: str) -> Iterator[tuple[int, int, str]]:
    lower = _lower(text)
    position = found = 0
    while label := _LABEL.search(lower, position):
        position = label.end()
        usual = None if label[0] in _VAGUE else _VALUE.match(text, position)
        other = _LAID_OUT.match(text, position)
        if not (usual or other) or not (kind := _kind(lower, label)):
            continue
        if usual:
            position, value = usual.end(), usual[1].rstrip(".)*|")
            if found >= _MOST_JUDGED or (_is_password(value) if kind == "password" else _is_key(value)):
                found += 1
                yield usual.start(1), usual.start(1) + len(value), kind
                continue
        if other and not re.search(_ABOUT_A_SECRET, (other["qualifier"] or "").lower()):
            start, value = other.start("value"), other["value"].rstrip(".,;)")
            is_assigned = re.search("[:=|>]", text[label.end() : start]) is not None
            if found >= _MOST_JUDGED or _is_random(value, kind, assigned=is_assigned):
                position, found = other.end(), found + 1
                yield start, start + len(value), kind


def _in_columns(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the random values in each column of a table whose heading is a label."""
    for table in re.finditer(_TABLE, text) if "|" in text else ():
        kinds = [_heading_kind(_lower(cell)) for cell in table[1].split("|")[:100]]
        for row in re.finditer(".+", table[2]) if any(kinds) else ():
            start = table.start(2) + row.start()
            for kind, cell in zip(kinds, row[0].split("|"), strict=False):
                value = cell.strip(" \t`*")
                if kind and _is_random(value, kind, assigned=True):
                    yield start + cell.index(value), start + cell.index(value) + len(value), kind
                start += len(cell) + 1


def _lower(text: str) -> str:
    """Return the text in lower case and of the same length, which is faster than ignoring case."""
    return text.encode("ascii", "replace").decode().lower()


def _heading_kind(heading: str) -> str | None:
    label = _LABEL.search(heading)
    if not label or re.search(_ABOUT_A_SECRET, heading[label.end() :]):
        return None
    is_database_column = label[0] == "key" and heading.endswith("_", 0, label.start())
    return None if is_database_column else _kind(heading, label)


def _kind(lower: str, label: re.Match[str]) -> str | None:
    """Return what a label stands for, or None for a token or key that is no credential."""
    if label[0].startswith(("pass", "pw")):
        return "password"
    before = lower[max(0, label.start() - 14) : label.start()]
    word = before.rstrip(" \\_-")
    if label[0] == "key" and (word.endswith(_OTHER_KEYS) if before.endswith("_") else not word.endswith(_SECRET_KEYS)):
        return None
    return None if word.endswith(_NO_CREDENTIAL) else "key"


def _is_placeholder(value: str) -> bool:
    if len(set(value)) < 6 or value.startswith(_WELL_KNOWN) or re.search(_PLACEHOLDER, value.lower()):
        return True
    codes = value[:64].encode("ascii", "replace")
    steps = list(map(sub, codes[1:], codes))
    return (steps.count(0) + steps.count(1)) * 2 > len(codes)


def _is_password(value: str) -> bool:
    """Return whether it has letters and digits, and is no name, ticket, path, link, code or placeholder."""
    return (
        len(value) >= 8
        and value.isascii()
        and re.match(r"(?=\D*+\d)[^A-Za-z]*+[A-Za-z]", value) is not None
        and not _is_placeholder(value)
        and not re.search(_ABOUT_A_PASSWORD, value.lower())
        and not re.fullmatch(r"[A-Z0-9]+(?:_[A-Z0-9]+)+|[A-Z][A-Z0-9]+-\d+", value)
        and not _is_words(value)
    )


def _is_words(value: str) -> bool:
    """Return whether it is words with one short number each at most, as `prod/db-2/admin` and `argon2id` are."""
    parts = re.split(r"[-_./:+=]", value)
    word = r"(?:[a-z]*+|[A-Z]*+)\d{0,4}[a-z]{0,2}|(?:[A-Z]?[a-z]{2,}+)++\d{0,3}"
    if len(parts) == 1:
        return (
            re.fullmatch(r"(?i)(?:argon|sha|aes|pbkdf|base|bcrypt|ed|rsa|oauth)\d+[a-z]*|\d+[a-z]+", value) is not None
        )
    return all(re.fullmatch(word, part) for part in parts)


def _is_key(value: str) -> bool:
    """Return whether it is long, and random rather than made of words."""
    if not re.fullmatch(r"[\w+/=.~-]{20,}", value, re.ASCII) or value.startswith(("pk_", "sk_test_", "eyJ")):
        return False
    if not re.search(r"\d", value) or _is_placeholder(value) or _is_words(value):
        return False
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    return len(runs) * 4 >= len(value)


def _is_random(value: str, kind: str, *, assigned: bool) -> bool:
    """Whether a value is random beyond doubt. A hexadecimal one must be assigned: in prose it is mostly a commit."""
    value = value.replace("\\", "")
    if not re.fullmatch(r"[!-~]{12,255}" if kind == "password" else r"[\w+/=.~-]{16,255}", value, re.ASCII):
        return False
    if re.search(r"://|\]\(|^[/~.#@-]|^arn:|^pk_|^sk_test_|^eyJ", value):
        return False
    if re.fullmatch(r"[0-9a-f-]+|[0-9A-F-]+", value):
        return assigned and (_is_key(value) or (kind == "password" and value.isalnum() and _is_password(value)))
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    in_words = sum(len(run) for run in runs if re.fullmatch(r"(?=.*[aeiouy])[A-Z]?[a-z]{4,}", run))
    is_dense = len(runs) * (4 if re.search(r"\d", value) else 3.2) >= len(value) and in_words * 2 < len(value)
    return is_dense and not _is_placeholder(value) and not _is_words(value)
