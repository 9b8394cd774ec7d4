"""What each statement in a page is about, so that a merge can be checked for edits that changed their subject.

A page is read as a tree. A unit stands under its headings, the line that introduces it, its parent items, its table
and row, or its block in a config file. A fact is a statement together with the names on that path.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .edits import LOCAL, SIMILAR, WIKI, Effort
from .units import LONGEST, PROSE, Split, Unit, body, cells, is_rank, label, plain_name, prefix, sentences_of, unpadded

# How deep each kind of unit lies. A unit stands under the last one before it that is less deep.
_BOLD_LINE, _TEXT, _CODE = 7, 10, 10_000
_ALL_BOLD = re.compile(r"(\*\*|__)[^*_\n]+\1:?")
_UNDERLINE = re.compile(r"(=+)|-+")
_NUMBERING = re.compile(r"(?i)^[*_]*(?:step )?\d{1,2}(?:\.\d{1,2})*[.):]\s+(?=.*\w)")
_INI_SECTION = re.compile(r"\[+[^\[\]]+\]+(?:\s*[#;].*)?")
_NEGATIONS = {"no", "not", "non", "never", "without", "except", "nicht", "kein", "keine", "pas", "sans", "не"}
_NAME_KEY = re.compile(r"""(?i)["']?(?:name|id)["']?\s*[:=]""")

_Fact = tuple[int, str, str]
"""The number of its path, the unit before it if its own text is not unique there, and the statement."""


class _Node(NamedTuple):
    unit: Unit
    parent: int
    """An index into the nodes, or -1."""
    name: str
    """What those below it know it by."""
    text: str
    """Its text, without a marker or padding."""


class Facts:
    """The facts of (base, local, wiki), against which a merged text is checked."""

    def __init__(self, splits: Sequence[Split], effort: Effort) -> None:
        self._effort = effort
        self._numbers: dict[tuple[int, str], int] = {}
        self._described: dict[str, tuple[str, str]] = {}
        self._has_title = all(sum(u.key.startswith("heading # ") for u in split.units) <= 1 for split in splits)
        trees = [self._tree(split) for split in splits]
        self._former_names = dict(pair for tree in trees[1:] for pair in _reworded_headings(trees[0], tree))
        self._unchanged = set[str].intersection(*({node.text for node in tree} for tree in trees))
        self._repeated_names: set[int] = set()
        self._repeated_texts: set[tuple[int, str]] = set()
        for tree in trees:
            paths = self._paths(tree)
            names = Counter(zip((node.parent for node in tree), paths, strict=False))
            texts = Counter((node.parent, node.text) for node in tree)
            self._repeated_names |= {path for (_, path), count in names.items() if count > 1}
            self._repeated_texts |= {(paths[parent], text) for (parent, text), count in texts.items() if count > 1}
        self._counts = [self._count(tree) for tree in trees]

    def allow(self, merged: Split, *sides: int) -> bool:
        """Whether the text has all that these sides wrote, under the same subjects, and no fact that neither has."""
        found = self._count(self._tree(merged))
        base = self._counts[0]
        for side in sides:
            ours, theirs = self._counts[side], self._counts[LOCAL + WIKI - side]
            for fact, _ in found.items() ^ ours.items():
                own, other, before = ours[fact], theirs[fact], base[fact]
                explained = own, own + other - before, other if other != before else own
                if not min(explained) <= found[fact] <= max(explained):
                    return False
        return True

    def _count(self, tree: list[_Node]) -> Counter[_Fact | str]:
        """Count each fact, and each statement wherever it stands, so that moved text is neither lost nor doubled."""
        facts = list(self._facts(tree))
        return Counter([*facts, *(statement for _, _, statement in facts)])

    def _tree(self, split: Split) -> list[_Node]:
        self._effort.spend(7 * len(split.units))
        nodes: list[_Node] = []
        above: list[tuple[int, int]] = [(0, -1)]
        for unit, depth, opens, name in _levels(split):
            if depth == 1 and self._has_title:
                continue  # A page with another title is still the same page.
            while above[-1][0] >= depth:
                above.pop()
            parent = above[-1][1]
            if unit.key not in self._described:
                self._described[unit.key] = _name(unit, self._effort), _text(unit)
            own_name, text = self._described[unit.key]
            if unit.kind == "code" and parent >= 0 and _NAME_KEY.match(text):
                nodes[parent] = nodes[parent]._replace(name=f"{nodes[parent].name[:500]}\n{text}")
            if opens:
                above.append((depth, len(nodes)))
            nodes.append(_Node(unit, parent, name or own_name, text))
        return nodes

    def _known_as(self, node: _Node) -> str:
        return self._former_names.get(node.name, node.name) if node.unit.kind == "heading" else node.name

    def _paths(self, tree: list[_Node], names: Sequence[str] = ()) -> list[int]:
        """Number each node's path of names. The last entry stands for the page, so that a parent of -1 finds it."""
        paths = [0] * (len(tree) + 1)
        for i, node in enumerate(tree):
            step = paths[node.parent], (names[i] if names else "") or self._known_as(node)
            paths[i] = self._numbers.setdefault(step, len(self._numbers) + 1)
        return paths

    def _facts(self, tree: list[_Node]) -> Iterator[_Fact]:
        plain = self._paths(tree)
        # Where siblings share a name, as the objects in a JSON list do, only all of its text tells one from the others.
        whole = {i: [node.text] for i, node in enumerate(tree) if plain[i] in self._repeated_names}
        for i in reversed(range(len(tree))) if whole else ():
            whole.setdefault(tree[i].parent, []).append(str(hash((tree[i].text, *whole.get(i, ())))))
        names = ["\n".join(whole[i]) if plain[i] in self._repeated_names else "" for i in range(len(tree))]
        paths = self._paths(tree, names) if whole else plain
        last_unique: dict[int, str] = {}
        for i, (unit, parent, _, text) in enumerate(tree):
            if not (unit.kind == "divider" or any(map(str.isalnum, text[:200]))):
                continue
            is_repeated = (plain[parent], text) in self._repeated_texts
            after = last_unique.get(parent, "") if is_repeated and unit.kind != "markup" else ""
            if not is_repeated:
                last_unique[parent] = text
            if unit.kind in ("bullet", "step") and "[x]" in unit.text[: -len(body(unit))].lower():
                yield paths[parent], after, "[x]"
            if text in self._unchanged or len(unit.text) > LONGEST or unit.kind not in (*PROSE, "row"):
                yield paths[parent], after, text
            elif unit.kind == "row":
                yield from ((paths[i], after, f"{n} {cell}") for n, cell in enumerate(_cells(unit)))
            else:
                self._effort.spend(30 + len(text) // 3)
                yield from ((paths[parent], after, sentence) for sentence in _sentences(unit))


def _levels(split: Split) -> Iterator[tuple[Unit, int, bool, str]]:
    """Yield each unit with its depth, whether others can stand under it, and its name if its place decides that."""
    fence = 0
    for i, unit in enumerate(split.units):
        text, indent = unit.text.strip(), len(prefix(unit))
        block = _TEXT + 3 * min(indent, 1000)
        following = split.units[i + 1] if split.gaps[i + 1] == "\n" and i + 1 < len(split.units) else None
        if unit.kind == "fence":
            fence = 0 if fence else block + 1
            yield unit, block + 1, bool(fence), "code" if fence else "end"
        elif unit.kind == "code" and text == "---" and fence:
            yield unit, fence, True, "code"  # The next YAML document.
        elif unit.kind == "code":
            is_comment = not indent and text.startswith(("#", ";", "//"))
            inner = 2 + 2 * indent + text.startswith("- ")
            yield unit, _CODE + (0 if _INI_SECTION.fullmatch(text) else 1 if is_comment else inner), True, ""
        elif unit.kind == "heading":
            yield unit, len(unit.text) - len(body(unit)) - indent, True, ""
        elif unit.kind == "row" and following and following.kind == "divider":
            yield unit, block + 1, True, "|".join(map(plain_name, _cells(unit)))
        elif unit.kind in ("row", "divider"):
            yield unit, block + 2, False, ""
        elif unit.kind in ("bullet", "step"):
            yield unit, block + 1, True, ""
        elif unit.kind == "definition":
            yield unit, _CODE, False, ""
        elif following and unit.kind == "text" and (line := _UNDERLINE.fullmatch(following.text.strip())):
            yield unit, 1 if line[1] else 2, True, ""
        elif not indent and _ALL_BOLD.fullmatch(text):
            yield unit, _BOLD_LINE, True, ""
        else:
            is_tag = unit.kind == "markup" and any(map(str.isalpha, text[:200]))
            yield unit, block, is_tag or text.rstrip("*_").endswith((":", "：")), ""


def _text(unit: Unit) -> str:
    return "" if unit.kind == "fence" else unit.key if unit.kind == "divider" else unpadded(body(unit))


def _reworded_headings(before: list[_Node], after: list[_Node]) -> Iterator[tuple[str, str]]:
    """Yield (new name, old name) for each heading that only gained or lost words and kept a long text."""
    sections: list[dict[str, str]] = []
    for tree in (before, after):
        counts, headings = Counter(node.text for node in tree), [""] * (len(tree) + 1)
        for i, node in enumerate(tree):
            headings[i] = node.name if node.unit.kind == "heading" else headings[node.parent]
        long = ((i, node.text) for i, node in enumerate(tree) if node.text.count(" ") >= 9)
        sections.append({text: headings[tree[i].parent] for i, text in long if counts[text] == 1})
    old_names, new_names = ({node.name for node in tree} for tree in (before, after))
    for text, old in sections[0].items():
        new = sections[1].get(text)
        if old and new and old not in new_names and new not in old_names:
            words = (set(re.findall(r"\w+", re.sub("n['’]t", " not", name))) for name in (old, new))
            shorter, longer = sorted(words, key=len)
            if shorter <= longer and not (longer - shorter) & _NEGATIONS:
                yield new, old


def _name(unit: Unit, effort: Effort) -> str:
    if unit.kind not in (*PROSE, "row") or len(unit.text) > LONGEST:
        return unit.text.strip()
    if unit.kind == "row":
        names = _naming_parts(unit, effort)
        wordy = next((n for n, name in enumerate(names) if any(map(str.isalpha, plain_name(name)))), 0)
        return "|".join(map(plain_name, names[: wordy + 1]))
    if unit.kind == "heading":
        return plain_name(_NUMBERING.sub("", body(unit).strip()))
    if unit.kind == "text" and not unit.text.rstrip(" *_").endswith((":", "：")):
        return plain_name(unit.text[:200])
    # The first sentence names a list item, and the last one introduces what follows a paragraph.
    effort.spend(30 + len(unit.text) // 3)
    return label(unit) or plain_name((_sentences(unit) or [""])[-(unit.kind == "text")])


def _cells(row: Unit) -> list[str]:
    if len(row.text) > LONGEST:
        return [row.text]
    return [unpadded(cell) for cell in cells(row.text.strip(" \t>").removeprefix("|").removesuffix("|"))]


def _sentences(block: Unit) -> list[str]:
    return [unpadded(part.text) for part in sentences_of(block).units if part.kind == "sentence"]


def may_be_another(splits: Sequence[Split], old: Unit, new: Unit, side: int, effort: Effort) -> bool:
    """Whether `new`, which stands in the place of `old` and looks like it, may be a block about something else."""
    if label(old) != label(new):
        return True
    changed = set(_naming_parts(old, effort)) ^ set(_naming_parts(new, effort))
    if not changed:
        return False
    effort.spend(len(splits[0].units))
    before, after = ([unit for unit in splits[n].units if unit.kind == old.kind] for n in (0, side))
    for part in changed:
        word = max(part.split(), key=len, default="")
        was, now = (
            sum(word in unit.text and part in _naming_parts(unit, effort) for unit in units)
            for units in (before, after)
        )
        if was == now > 0 and (was == 1 or old.kind != "row"):
            return True  # It has moved between this block and another.
    if label(old) or old.kind not in ("bullet", "step"):
        return False
    # An item's first sentence names it, so an edit must leave it nearer to what it was than to any other item's.
    first, edited, *others = (
        Unit("sentence", text, text)
        for unit in (old, new, *(unit for unit in before if unit is not old))
        for text in _naming_parts(unit, effort) or [""]
    )
    likeness = effort.overlap(first, edited)
    return likeness < SIMILAR or any(effort.overlap(other, edited) >= likeness for other in others)


def _naming_parts(unit: Unit, effort: Effort) -> list[str]:
    """Return the parts that may say what a block is about: a row's cells, or else its first sentence."""
    if len(unit.text) > LONGEST:
        return []
    effort.spend(30 + len(unit.text) // 3)
    return [cell for cell in _cells(unit) if not is_rank(cell)] if unit.kind == "row" else _sentences(unit)[:1]
