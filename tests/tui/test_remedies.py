import pytest

from wikimem.config.errors import Fix, command, stored_fix
from wikimem.mirror import sync
from wikimem.mirror.report import Finding
from wikimem.tui.remedies import remedy_for
from wikimem.tui.screens.review import queue


@pytest.mark.parametrize(
    ("fix", "remedy"),
    [
        (Fix("Any wording at all.", "login"), "login"),
        (stored_fix(str(command("login", "wiki"))), "login"),
        (stored_fix("Ask for access, then: wikimem login wiki"), "pull"),
        ("wikimem login wiki", "pull"),
    ],
)
def test_the_remedy_follows_the_action_and_not_the_wording(demo, fix, remedy):
    file = next(file for file in sync.status(demo.open()).files if file.links)
    assert remedy_for(file, Finding("unconfirmed", "Not confirmed.", fix)).name == remedy


def test_the_remedy_for_an_unwritten_digest_is_to_write_it(demo):
    report = sync.status(demo.open())
    outline = report.files[0]._replace(is_outline=True, findings=())
    (item,) = queue(report._replace(files=(outline,)), only_blocking=False).values()
    assert remedy_for(item.files[0], item.finding).name == "digest"
