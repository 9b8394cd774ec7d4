"""The simulated wiki and its text. Every line that anybody writes carries a tag that no other line has."""

import re
from datetime import UTC, datetime
from hashlib import sha256

from wikimem.mirror.pages import Gone, Page
from wikimem.mirror.sources.base import Draft, PageChanged, SourceError

PAGES = {"Rules": ("Reviews", "Releases"), "Runbook": ("Deploy", "Restore"), "Ports": ("Public",), "Log": ("Taken",)}
MIRRORS = {"rules": (("Rules", None),), "cheatsheet": (("Runbook", "Deploy"), ("Ports", None))}
DIGEST, DIGESTED = "decisions", "Log"
LINKS = {**MIRRORS, DIGEST: ((DIGESTED, None),)}
LEAK = "\nThe job w99 uses ghp_" + "k7Qm2XvB9rTz4LpW8nYc5HdJ3sFg6AeU1oRi.\n"
_TAG = re.compile(r"(?<=[a-z] )[wad]\d+(?= [a-z])")
"""By who wrote it: the wiki's authors, an agent, a digest's author."""


def tags(text):
    return set(_TAG.findall(text))


def copies(text):
    """The number of lines that repeat another."""
    return len(_TAG.findall(text)) - len(tags(text))


def line(tag):
    """Words that no other line shares, so that the merge never takes two lines for versions of one."""
    letters = "".join(chr(97 + byte % 26) for byte in sha256(tag.encode()).digest())
    return f"- {letters[:7]} {tag} {letters[7:13]} {letters[13:20]}"


def edited(text, how, place, tag):
    """`text` with one line added, reworded or removed. The last line under a heading is reworded, not removed."""
    rows = text.split("\n")
    bullets = [n for n, row in enumerate(rows) if row.startswith("- ") and tags(row)]
    if not bullets:
        return f"{text}{line(tag)}\n"
    n = bullets[place % len(bullets)]
    if how == "add":
        rows.insert(n + 1, line(tag))
    elif how == "remove" and (n - 1 in bullets or n + 1 in bullets):
        del rows[n]
    else:
        rows[n] = _TAG.sub(tag, rows[n])
    return "\n".join(rows)


def sections(text):
    return {found[1]: found[0].rstrip("\n") + "\n" for found in re.finditer(r"(?ms)^## (\w+)\n.*?(?=^## |\Z)", text)}


def cut(text, section):
    return sections(text)[section] if section else text


class Wiki:
    """With `history`, it has times, numbered revisions, old texts and ids that survive a rename. Else none of them."""

    def __init__(self, history, now):
        self.history, self.now = history, now
        self.up = True
        self.deleted, self.renamed = set(), set()
        self.versions = {}
        fresh = (line(f"w{n}") for n in range(100))
        for name, headings in PAGES.items():
            text = "\n".join(f"## {title}\n\n{next(fresh)}\n{next(fresh)}\n{next(fresh)}\n" for title in headings)
            self.versions[name] = [(text, now())]

    def text(self, name):
        return self.versions[name][-1][0]

    def texts(self, name, section=None, since=0):
        return [cut(text, section) for text, _ in self.versions[name][since:]]

    def body(self, file):
        return "\n".join(cut(self.text(name), section) for name, section in LINKS[file])

    def write(self, name, text):
        if text == self.text(name):
            return False
        self.versions[name].append((text, self.now()))
        return True

    def is_gone(self, name):
        return name in self.deleted or (name in self.renamed and not self.history)

    def _page(self, name):
        text, at = self.versions[name][-1]
        if not self.history:
            return Page(name, text, sha256(text.encode()).hexdigest()[:12])
        number, title = len(self.versions[name]), f"{name} (moved)" if name in self.renamed else None
        when = datetime.fromtimestamp(int(at), UTC)
        return Page(title or name, text, str(number), id=f"id-{name}", as_of=when, sequence=number, moved_to=title)

    def _answer(self):
        if not self.up:
            raise SourceError("it does not answer.", fix="Try again later.")

    def fetch(self, wanted, deadline):
        self._answer()
        for name, known, reread, *_ in wanted:
            page = self._page(name)
            unchanged = known and not reread and (known.revision, known.title) == (page.revision, page.title)
            yield name, Gone("it is not there") if self.is_gone(name) else known if unchanged else page

    def text_at(self, name, page, revision, deadline):
        return self.versions[name][int(revision) - 1][0] if self.history else None

    def draft(self, name, page, text, deadline):
        self._answer()
        if page.text != self.text(name):
            raise PageChanged("the page has changed.", fix="Pull first.")
        return Draft(name, self._page(name), text)

    def save(self, draft, summary, deadline):
        self._answer()
        if draft.page.revision != self._page(draft.name).revision:
            raise PageChanged("the page has changed.", fix="Pull first.")
        self.write(draft.name, draft.payload)

    def create(self, name, text, summary, deadline):
        raise SourceError("it takes no new pages.", fix="Link an existing one.")
