import pytest

from support.project import Project
from wikimem.mirror.offline.store import copies


class Copying(Project):
    """A project whose source has `search`."""

    def __init__(self, root, wiki, search="true"):
        super().__init__(root, wiki)
        self.set("sources.wiki.search", search)

    @property
    def copy(self):
        [copy] = copies(self.open())
        return copy

    def texts(self):
        """The last line of each copied page."""
        copy = self.copy
        return {copy.text(entry.name).splitlines()[-1] for entry in copy.entries() if entry.name != "LICENSE.md"}

    def pulled(self):
        self.ok("pull", "--yes")
        return self.texts()


@pytest.fixture
def copying(tmp_path_factory):
    return lambda wiki, search="true": Copying(tmp_path_factory.mktemp("project"), wiki, search)
