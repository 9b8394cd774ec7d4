"""Follow a renamed heading through the wiki's history, for a machine that did not see the page before the change."""

from collections.abc import Sequence
from itertools import islice

from ..convert.likeness import has_one, renamed_heading
from ..convert.sections import find_heading
from ..pages import Page
from ..sources.base import Deadline, Source, Traceable

_MOST_VERSIONS = 40


def traced_heading(
    source: Source, name: str, page: Page, section: str, titles: Sequence[str], deadline: Deadline
) -> str | None:
    """Return the present title of a section that the page lacks. `titles` are those that it is known to have had."""
    if known := next((title for title in titles if has_one(page.text, title)), None):
        return known
    later = [page.text]
    for text in (
        islice(source.earlier_texts(name, page, deadline), _MOST_VERSIONS) if isinstance(source, Traceable) else ()
    ):
        if had := section if find_heading(text, section) else next((t for t in titles if has_one(text, t)), None):
            return _followed(text, had, later[::-1])
        later.append(text)
    return None


def _followed(text: str, title: str, later: Sequence[str]) -> str | None:
    """Return the section's title in the last of the `later` texts. One without it, as vandals leave, is passed over."""
    found = None
    for version in later:
        if found := title if has_one(version, title) else renamed_heading(text, title, version):
            text, title = version, found
    return found
