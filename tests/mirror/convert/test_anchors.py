import pytest

from wikimem.mirror.convert.anchors import section_at
from wikimem.mirror.convert.sections import section
from wikimem.mirror.pages import Page

TITLES = ["Checklist", "Deploy checklist", "Setup", "Setup", "Über uns", "CI/CD & ports", "Правила", "v1.1", "v1"]
PAGE = Page("Deploy", "".join(f"## {title}\n\n{number}\n\n" for number, title in enumerate(TITLES)), "")


@pytest.mark.parametrize(
    ("anchor", "number"),
    [
        ("Deploy-checklist", 1),
        ("Deploy-Checklist", 0),
        ("Deploy-Deploychecklist", 1),
        ("id-Deploy-Setup", 2),
        ("Setup.1", 3),
        ("Deploy-Setup.1", 3),
        ("uber-uns", 4),
        ("cicd-and-ports", 5),
        ("pravila", 6),
        ("v1.1", 7),
        ("Other-Setup", None),
        ("Setup.2", None),
    ],
)
def test_an_anchor_means_the_heading_that_a_browser_would_show(anchor, number):
    text = section(PAGE.text, section_at(anchor, PAGE))

    assert text == (None if number is None else f"## {TITLES[number]}\n\n{number}\n")
