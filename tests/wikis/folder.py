"""A real folder of Markdown files."""

from contextlib import contextmanager


class Folder:
    kind = "folder"

    def __init__(self, folder):
        self.path = folder / "pages"
        self.path.mkdir()
        self.url = str(self.path)
        self.env = {}
        self.put("LICENSE.md", "Free to copy.\n")  # With no page at all, the source counts as failed.

    def put(self, path, content):
        """Save text or bytes under an exact path."""
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def write(self, title, markdown):
        return self.put(f"{title}.md", markdown)

    def raw(self, title):
        return (self.path / f"{title}.md").read_bytes().decode()

    def page_url(self, title):
        return str(self.path / f"{title}.md")

    def delete(self, title):
        (self.path / f"{title}.md").unlink()

    def rename(self, title, new_title):
        target = self.path / f"{new_title}.md"
        target.parent.mkdir(parents=True, exist_ok=True)
        (self.path / f"{title}.md").rename(target)

    def stop(self):
        self.path.rename(self.path.with_name("unmounted"))

    def start(self):
        self.path.with_name("unmounted").rename(self.path)


@contextmanager
def started(folder):
    yield Folder(folder)
