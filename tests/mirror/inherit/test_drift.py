"""An inherited file is compared with the code of each repository that inherits it."""

import pytest

from support import code
from support.repos import Repo


@pytest.mark.slow
@pytest.mark.parametrize("name", ["rules", "pitfalls"])
def test_each_heir_judges_and_dismisses_for_itself(tmp_path, base, wiki, name):
    text = "Deploy with `scripts/deploy.sh`.\n\nReviews take one day.\n"
    wiki.write("Rules", text)
    base.file("pitfalls").write(text)
    base.set("defaults.check_code", "true")
    base.ok("check")
    base.share()
    moved, also_moved, intact = heirs = [code.begin(Repo.new(tmp_path / n).extend(base.url)) for n in "abc"]
    for heir in heirs[:2]:
        code.commit(heir, code.MOVE)

    def drifted():
        return ["code-drift" in heir.findings(name) for heir in heirs if heir.ok("check")]

    assert drifted() == [True, True, False]
    assert "OUTDATED" in moved.ok("brief").stdout
    assert "OUTDATED" not in intact.ok("brief").stdout

    moved.ok("verify", name)

    assert drifted() == [False, True, False]
    assert moved.dirt == "?? memory/.dismissed.yaml\n"
    assert f"wikimem push {name}" in also_moved.ok("drift", name, "--fix", "--yes").output
    assert drifted() == [False, False, False]
