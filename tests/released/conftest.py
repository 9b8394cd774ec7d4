import json
import time
from pathlib import Path

import pytest
from released import archive

from support.project import Project

WORKSPACE = json.loads((Path(__file__).with_name("0.1") / "workspace.json").read_bytes())


@pytest.fixture
def old(tmp_path, later):
    """The workspace that 0.1 made, a minute later, in the time zone and for the author that it was made with."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        patch.setenv("WIKIMEM_AUTHOR", "dana")
        patch.delenv("CLAUDE_PROJECT_DIR", raising=False)
        time.tzset()
        later(seconds=WORKSPACE["made_at"] + 60 - time.time())
        archive.unpack(WORKSPACE["files"], tmp_path / "project")
        yield Project(tmp_path / "project")
    time.tzset()
