"""Three-way merge of Markdown."""

from ..diffs import lines, opcodes
from .result import Conflict, Merge

__all__ = ["Conflict", "Merge", "merge_text"]


def merge_text(base: str | None, local: str, wiki: str) -> Merge:
    if local == wiki or wiki == base:
        return Merge((local,))
    if local == base:
        return Merge((wiki,))
    ours, theirs = lines(local), lines(wiki)
    chunks: list[str | Conflict] = []
    for tag, i, i_end, j, j_end in opcodes(ours, theirs):
        text = "".join(ours[i:i_end])
        chunks.append(text if tag == "equal" else Conflict("", text, "".join(theirs[j:j_end])))
    return Merge(tuple(chunks))
