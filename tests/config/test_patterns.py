import re
from importlib import import_module
from pathlib import Path

import pytest

from wikimem.config.patterns import lazy_pattern


def test_a_lazy_pattern_matches_like_a_compiled_one():
    pattern = lazy_pattern("a+", re.IGNORECASE)

    assert [pattern.sub("-", "bAab") for _ in range(2)] == ["b-b", "b-b"]


def test_a_lazy_pattern_is_compiled_at_its_first_use():
    broken = lazy_pattern("(")

    with pytest.raises(re.error):
        broken.match("")


def test_every_lazy_pattern_of_the_project_compiles():
    root, kind = Path(__file__).parents[2], type(lazy_pattern(""))
    paths = (path for top in ("agent", "config", "memory", "mirror") for path in (root / top).rglob("*.py"))
    users = [path.relative_to(root).with_suffix("") for path in paths if b"lazy_pattern(" in path.read_bytes()]
    values = [value for path in users for value in vars(import_module(".".join(("wikimem", *path.parts)))).values()]

    assert [value.groups for value in values if isinstance(value, kind)]
