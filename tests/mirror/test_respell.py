import pytest

from wikimem.mirror.respell import respelled


@pytest.mark.parametrize("text", ["*   One.\n*   New.\n*   Two.\n", "- One.\n*   New.\n- Two.\n"], ids=["all", "mixed"])
def test_a_new_item_gets_the_bullet_of_its_list(text):
    assert respelled(text, like="- One.\n- Two.\n") == "- One.\n- New.\n- Two.\n"
