import pytest

from support.repos import Repo


@pytest.fixture
def base(tmp_path, wiki):
    """A pushed workspace with a mirror, a written digest and a local-only file."""
    base = Repo.new(tmp_path / "platform", wiki)
    base.link("rules", "wiki:" + wiki.write("Rules", "Deploy on Tuesday.\n\nReviews take one day.\n"))
    base.link("decisions", "wiki:" + wiki.write("Log", "We chose Postgres.\n"), "--mode", "digest")
    base.ok("digest", "decisions", "--from", "-", stdin="Use Postgres.\n")
    base.file("pitfalls").write("The cache lies.\n\nClocks drift.\n")
    base.share()
    return base


@pytest.fixture
def heir(tmp_path, base):
    heir = Repo.new(tmp_path / "service").extend(base.url)
    heir.share()
    return heir
