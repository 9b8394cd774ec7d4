from contextlib import contextmanager

from fakes.notion import FakeNotion
from fakes.notion_blocks import from_markdown, plain, rich


class NotionWiki(FakeNotion):
    kind = "notion"

    def find(self, title):
        pages = (thing for thing in self._visible() if thing["object"] == "page")
        return next((page for page in pages if plain(page["properties"]["Name"]["title"]) == title), None)

    def write(self, title, markdown):
        self.edit(self.find(title) or self.page(title), *from_markdown(markdown))
        return title

    def raw(self, title):
        return self.markup(self.find(title))

    def page_url(self, title):
        return f"{self.url}/acme/{title.replace(' ', '-')}-{self.find(title)['id'].replace('-', '')}?pvs=4"

    def delete(self, title):
        self.find(title)["in_trash"] = True

    def rename(self, title, new_title):
        self.find(title)["properties"]["Name"]["title"] = rich(new_title)

    def new_name(self, title):
        return f"{(self.find('Home') or self.page('Home'))['id']}/{title}"


@contextmanager
def started(folder):
    wiki = NotionWiki()
    with wiki.server:
        yield wiki
    wiki.checker.verify()
