"""The wikis that tests run against: one module per kind, named after it (`confluence_dc` for `confluence-dc`).

Each module has a context manager `started(folder)` that yields a `Wiki`, or calls `support.needs.missing`.
The `open_wiki(kind)` fixture calls it. A real server may be shared by a test process, so long as each `Wiki`
starts without the pages of earlier tests.
"""

from typing import Protocol


class Wiki(Protocol):
    """A colleague with a browser."""

    kind: str
    url: str
    """The source's `url` in wikimem.yaml."""
    env: dict[str, str]
    """The variables that sign wikimem in. `open_wiki` sets them."""

    def write(self, title: str, markdown: str) -> str:
        """Create or edit a page, and return its name for a reference (what follows `source:`).

        `markdown` is simple: paragraphs, `##` headings and `-` bullets. It is what the source gives back, possibly
        below a `# title` line.
        """

    def raw(self, title: str) -> str:
        """The page as the wiki stores it."""

    def page_url(self, title: str) -> str:
        """What a person would paste."""

    def delete(self, title: str) -> None: ...

    def rename(self, title: str, new_title: str) -> None:
        """Absent where the wiki cannot follow a rename."""

    def stop(self) -> None:
        """Become unreachable."""

    def start(self) -> None:
        """Come back at the same `url`."""
