"""The order of the layers is checked by import-linter. This checks the modules within them too."""

import tomllib
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp
import pytest


def test_no_module_imports_itself_through_others():
    """Imports inside functions and under TYPE_CHECKING count."""
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    graph = grimp.build_graph(*project["tool"]["importlinter"]["root_packages"], cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "wikimem.tui.screens.wizard" in imports["wikimem.tui.app"]
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail("Import cycle: " + " > ".join(reversed(error.args[1])))


def test_the_wheel_has_every_file_of_the_packages():
    root = Path(__file__).parents[1]
    setup = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    files = [path for folder in setup["package-dir"].values() for path in (root / folder).rglob("[!.]*")]
    data = [path for path in files if path.is_file() and path.suffix != ".py" and "__pycache__" not in path.parts]
    assert data
    assert [path for path in data if not any(map(path.match, setup["package-data"]["*"]))] == []
