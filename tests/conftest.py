import os
import signal
import time
from contextlib import ExitStack
from importlib import import_module

import pytest
from hypothesis import settings

from support import needs
from support.project import Project
from wikimem.mirror.sources.base import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and the programs that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

_THE_DEVELOPERS = (
    *("WIKIMEM_TOKEN_", "WIKIMEM_ON_", "WIKIMEM_AUTHOR", "WIKIMEM_WEBHOOK", "WIKIMEM_SEARCH_"),
    *("XDG_", "GIT_", "GITHUB_", "NETRC", "NO_COLOR"),
)
_REAL_WIKIS = ("mediawiki", "dokuwiki")
_QUICK = "not slow and not server"


def pytest_configure(config):
    """Run only the quick tests, unless `-m` or WIKIMEM_TEST_ALL asks for others."""
    if not config.option.markexpr and not os.environ.get("WIKIMEM_TEST_ALL"):
        config.option.markexpr = _QUICK


def pytest_itemcollected(item):
    """Of a test that runs on several kinds of wiki, only the cases with a real one need a server."""
    if hasattr(item, "callspec") and any(value in _REAL_WIKIS for value in item.callspec.params.values()):
        item.add_marker("server")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    needs.may_start_servers = item.get_closest_marker("server") is not None


def pytest_terminal_summary(terminalreporter, config):
    if config.option.markexpr == _QUICK:
        terminalreporter.write_line("These were the quick tests. For the others add -m slow or -m server.")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test sees the developer's credentials, git settings or wikimem state."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.org\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
    )
    for name in list(os.environ):
        if name.startswith(_THE_DEVELOPERS):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    return home


@pytest.fixture
def open_wiki(tmp_path_factory, monkeypatch):
    """`open_wiki("mediawiki")` gives a running `wikis.Wiki` that wikimem is signed in to."""
    with ExitStack() as stack:

        def start(kind, **options):
            module = import_module(f"wikis.{kind.replace('-', '_')}")
            wiki = stack.enter_context(module.started(tmp_path_factory.mktemp(kind), **options))
            for name, value in wiki.env.items():
                monkeypatch.setenv(name, value)
            return wiki

        yield start


@pytest.fixture
def site_of(tmp_path):
    return lambda wiki: Site("wiki", wiki.kind, wiki.url, tmp_path, tmp_path / ".wikimem" / "sources" / "wiki")


@pytest.fixture
def wiki(open_wiki):
    """A folder. A test module overrides this to use another kind."""
    return open_wiki("folder")


@pytest.fixture
def site(wiki, site_of):
    return site_of(wiki)


@pytest.fixture
def project(tmp_path, wiki):
    """A workspace with `wiki` as its source, and no files yet."""
    return Project(tmp_path / "project", wiki)


@pytest.fixture
def later(monkeypatch):
    """`later(hours=3)` moves this process's wall clock."""
    real, ahead = time.time, [0.0]
    monkeypatch.setattr(time, "time", lambda: real() + ahead[0])

    def move(*, days=0, hours=0, seconds=0):
        ahead[0] += days * 86400 + hours * 3600 + seconds

    return move
