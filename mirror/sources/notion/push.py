"""Writing to Notion. It has no revisions to write against; an edit is guarded by the text that it replaces."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ....config.text import one_line
from ...diffs import opcodes
from ...pages import Page, Unpushable
from ...splice.prove import compose, splice
from ..base import Deadline
from ..hosted import same_title
from .api import NotionApi, bare, changed, error_of, id_in, name_of
from .blocks import to_markdown
from .dialect import Markup
from .markup import mentions_in, own_blocks, read_markup
from .read import Export, export
from .reread import is_stable, require_stable
from .reword import Rewording, rewordings

_MAX_UPDATES = 100
_PAGE_MENTION = re.compile(r'<mention-page url="[^"]*/([^"/]*)"/>')
_ELSEWHERE = "Make this change in Notion itself, or take it out of the file and push the rest."


def edited_markup(source: str, blocks: Sequence[Any], page: Page, text: str, above: str = "") -> str:
    """`source`, which is the export of `blocks`, changed so that the page reads as `text`."""

    def render(markup: str) -> str:
        return to_markdown(read_markup(markup, blocks), page.id, above=above)

    seen = render(source)
    return splice(source, seen, _carried_over(page.text, text, seen), Markup(), render)


class Updates(NamedTuple):
    """An edit of the page's export."""

    digest: str
    replacements: list[dict[str, str]]
    titles: dict[str, str]
    """Of the pages that it mentions, by id."""


def plan(exported: Export, blocks: Sequence[Any], page: Page, text: str, above: str = "") -> Updates | list[Rewording]:
    """Return a guarded edit of the export or, where that would damage other lines, the changes of single blocks."""
    if not is_stable(exported.source, blocks):
        changes = rewordings(blocks, page.text, text, lambda edited: to_markdown(edited, page.id, above=above))
        if changes:
            return changes
    result = edited_markup(exported.source, blocks, page, text, above)
    if result != exported.source:
        require_stable(exported.source, result, blocks)
    return Updates(exported.digest, replacements(exported.source, result), _mentioned_titles(blocks))


def replacements(source: str, result: str) -> list[dict[str, str]]:
    """Whole lines to replace, each with as few neighbours as make it occur only once."""
    old, new = source.split("\n"), result.split("\n")
    spans = [(i, i2, j, j2) for tag, i, i2, j, j2 in opcodes(old, new) if tag != "equal"]
    done: list[tuple[int, int, int, int]] = []
    while spans:
        i, i2, j, j2 = spans.pop(0)
        # It must also be the only match once the earlier replacements are made.
        while (
            i == i2
            or j == j2
            or not all(_once("\n".join(old[i:i2]), t) for t in (source, "\n".join(new[:j] + old[i:])))
        ):
            up, down = i > 0 and _lasting(old[i - 1]), i2 < len(old) and _lasting(old[i2])
            if up and done and done[-1][1] == i:
                i, _, j, _ = done.pop()
            elif down and spans and spans[0][0] == i2:
                _, i2, _, j2 = spans.pop(0)
            elif up and (not down or (i2 - i) % 2 == 0):
                i, j = i - 1, j - 1
            elif down:
                i2, j2 = i2 + 1, j2 + 1
            else:
                raise Unpushable("Notion could not be told where on the page this edit goes.", fix=_ELSEWHERE)
        done.append((i, i2, j, j2))
    if len(done) > _MAX_UPDATES:
        raise Unpushable(f"Notion takes at most {_MAX_UPDATES} separate edits at once.", fix="Push them in parts.")
    return [{"old_str": "\n".join(old[i:i2]), "new_str": "\n".join(new[j:j2])} for i, i2, j, j2 in done]


def _mentioned_titles(blocks: Sequence[Any]) -> dict[str, str]:
    """Return the title of each page that the blocks mention, by its id."""
    pages = (item for item in mentions_in(own_blocks(blocks)) if item["mention"]["type"] == "page")
    return {bare(item["mention"]["page"]["id"]): item["plain_text"] for item in pages}


def _spellings(updates: list[dict[str, str]], titles: dict[str, str]) -> Iterator[list[dict[str, str]]]:
    """Yield the updates in each form that Notion may match, the likeliest first.

    The export gives a page's mention without its title, but Notion matches it with the title. The exception is a
    page that the connection cannot see, and sometimes one in the trash. The blocks call the first "Untitled".
    """

    def titled(text: str, known: dict[str, str]) -> str:
        def with_title(tag: re.Match[str]) -> str:
            title = known.get(id_in(tag[1]) or "")
            return tag[0] if title is None else f"{tag[0][:-2]}>{title}</mention-page>"

        return _PAGE_MENTION.sub(with_title, text)

    named = {page: title for page, title in titles.items() if title != "Untitled"}
    tried: list[list[dict[str, str]]] = []
    for known in (named, dict.fromkeys(titles, "") | named, titles, {}):
        spelt = [update | {"old_str": titled(update["old_str"], known)} for update in updates]
        if spelt not in tried:
            tried.append(spelt)
            yield spelt


def save(api: NotionApi, page: Page, edit: Updates, deadline: Deadline) -> None:
    digest, updates, titles = edit

    def require_unchanged() -> None:
        now = export(api, page.id, deadline)
        if now is None or now.digest != digest:
            raise changed()

    if not updates:
        return
    require_unchanged()
    message = ""
    for spelt in _spellings(updates, titles):
        body = {"type": "update_content", "update_content": {"content_updates": spelt}}
        reply = api.send("PATCH", f"pages/{page.id}/markdown", deadline, body=body)
        if reply.status not in (400, 404, 409) or not (message := error_of(reply)[1]):
            api.read(reply)
            return
        require_unchanged()
    raise Unpushable(f"Notion refused the edit: {one_line(message)[:200].rstrip('.')}.", fix=_ELSEWHERE)


def create(api: NotionApi, parent: str, title: str, text: str, deadline: Deadline) -> str:
    markup = compose(text, Markup(), lambda source: to_markdown(read_markup(source), parent))
    require_stable("", markup, ())
    for block in api.each("GET", f"blocks/{parent}/children", deadline):
        if block.get("type") == "child_page" and same_title(block["child_page"]["title"], title):
            raise Unpushable(
                f'the parent already has a page "{one_line(title)}".', fix="Choose another title, or link to that page."
            )
    properties = {"title": {"title": [{"text": {"content": title}}]}}
    body = {"parent": {"page_id": parent}, "properties": properties, "markdown": markup.rstrip("\n")}
    reply = api.send("POST", "pages", deadline, body=body)
    if reply.status == 400 and (message := error_of(reply)[1]):
        raise Unpushable(f"Notion refused the page: {one_line(message)[:200].rstrip('.')}.", fix="Create it in Notion.")
    return name_of(title, api.read(reply)["id"])


def _once(part: str, text: str) -> bool:
    return bool(part.strip()) and 0 <= text.find(part) == text.rfind(part)


def _lasting(line: str) -> bool:
    """Whether a line can serve as context. File addresses change in each export; unknown blocks cannot be sent."""
    return not line.lstrip("\t").startswith(("![", "<file", "<pdf", "<audio", "<video", "<unknown"))


def _carried_over(old: str, new: str, seen: str) -> str:
    """Apply the edit from `old` to `new` to `seen`, which is `old` as read from the export."""
    if seen == old:
        return new
    before, after, result = old.split("\n"), new.split("\n"), seen.split("\n")
    same = [(i, i2, j - i) for tag, i, i2, j, _ in opcodes(before, result) if tag == "equal"]
    doubtful = {line for n, line in enumerate(before) if line and not any(i <= n < i2 for i, i2, _ in same)}
    for tag, i, i2, j, j2 in reversed(opcodes(before, after)):
        if tag == "equal":
            continue
        shift = next((shift for start, end, shift in same if start <= i and i2 <= end), None)
        if shift is None or doubtful.intersection(before[i:i2]):  # A duplicate of such a line may be matched wrongly.
            line = next(filter(None, after[j:j2] + before[i:i2]), None)
            raise Unpushable("this line holds something that cannot be written back.", fix=_ELSEWHERE, line=line)
        result[i + shift : i2 + shift] = after[j:j2]
    return "\n".join(result)
