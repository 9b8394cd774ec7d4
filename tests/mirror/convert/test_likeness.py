import pytest

from wikimem.mirror.convert.likeness import renamed_heading

STEPS = "Tag the commit, wait for the green build, and then ask the captain to press the button before noon.\n"
OTHER = "Expenses go to the finance team with a receipt, at the latest by the end of the month.\n"
TEMPLATE = (
    "Log in to the {0} cluster, drain each node in turn, apply the manifest, and watch the dashboard for errors.\n"
)


def page(**sections):
    return "# Runbook\n\n" + "\n".join(f"## {title}\n\n{text}" for title, text in sections.items())


@pytest.mark.parametrize(
    "new",
    [
        page(Release=STEPS, Money=OTHER),
        page(Money=OTHER, Release=STEPS),
        page(Release=STEPS.replace("noon", "three"), Money=OTHER),
        page(Release=STEPS + "\nNever on a Friday.\n", Expenses=OTHER),
        page(Release=STEPS.replace("green build", "**[green build](https://ci.example.org/all/jobs)**"), Money=OTHER),
        page(Money=OTHER + f"\n### Release\n\n{STEPS}"),
    ],
)
def test_a_section_is_known_by_its_text(new):
    assert renamed_heading(page(Deploy=STEPS, Money=OTHER), "deploy", new) == "Release"


def test_a_name_may_get_shorter_in_both_title_and_text():
    old, new = (page(**{name: TEMPLATE.format(name)}) for name in ("New staging", "Staging"))
    assert renamed_heading(old, "New staging", new) == "Staging"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(page(Staging=STEPS), page(Money=OTHER), id="another subject"),
        pytest.param(page(Staging=STEPS, Live=STEPS), page(Live=STEPS), id="its twin stays"),
        pytest.param(page(Staging=STEPS, Live=STEPS), page(Production=STEPS), id="its twin is renamed"),
        pytest.param(
            page(Staging=TEMPLATE.format("test"), Live=TEMPLATE.format("live")),
            page(Production=TEMPLATE.format("live")),
            id="a sibling from its template is renamed",
        ),
        pytest.param(
            page(Staging=TEMPLATE.format("staging")), page(Live=TEMPLATE.format("live")), id="its template is reused"
        ),
        pytest.param(page(Staging=STEPS), page(One=STEPS, Two=STEPS), id="copied twice"),
        pytest.param(page(Staging=STEPS, Money=OTHER), page(Money=OTHER + STEPS), id="merged into another"),
        pytest.param(page(Staging="Coming soon.\n"), page(Money="Coming soon.\n"), id="a placeholder"),
        pytest.param(page(Staging="Ask Dana in ops.\n"), page(Money="Ask Dana in finance.\n"), id="short and edited"),
        pytest.param(page(Staging=STEPS), page(How=OTHER) + f"\n## How\n\n{STEPS}", id="no title of its own"),
    ],
)
def test_in_doubt_nothing_is_followed(old, new):
    assert renamed_heading(old, "Staging", new) is None
