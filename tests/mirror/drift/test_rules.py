"""What `wikimem drift` takes for a lost reference, and what it leaves alone."""

import json

import pytest

from support import code
from support.project import Project

BEFORE = {
    "scripts/deploy.sh": "echo deploy\n",
    "scripts/seed.py": "print(1)\n",
    "src/parsers/yaml.py": "".join(f"a{n} = {n}\n" for n in range(30)),
    "src/parsers/toml.py": "".join(f"b{n} = {n}\n" for n in range(30)),
    "src/log/logger.ts": "export {}\n",
    "src/log/notes.md": "Notes.\n",
    "src/api_decorators.go": "package api\n",
    "docs/setup guide.md": "Set up.\n",
    "docs/größe.md": "Size.\n",
    "out/report.html": "<p>\n",
    "tools/kept.sh": "echo kept\n",
    "Dockerfile": "FROM scratch\n",
    "samples/vite.config.mjs": "export default {}\n",
    "package.json": json.dumps({"scripts": {"lint": "eslint .", "test": "jest", "prettier": "p", "install": "i"}}),
    "Makefile": "migrate:\n\talembic\nfmt docs-html: deps\n\tblack .\nsure:\n\ttrue\nbuild-web:\n\tb\nVERSION := 1\n",
    "justfile": "type-check:\n    mypy\n@e2e flag='a':\n    playwright\nshort:\n    s\n",
    "Taskfile.yml": "version: 3\ntasks:\n  db:up: {cmds: [up]}\n  gen: {cmds: [gen]}\n",
    "mise.toml": "[tasks]\nbench = 'cargo bench'\n",
    ".mise/tasks/db/reset.sh": "echo reset\n",
}
AFTER = dict.fromkeys(name for name in BEFORE if name not in ("scripts/seed.py", "tools/kept.sh")) | {
    "ops/release.sh": BEFORE["scripts/deploy.sh"],
    "src/formats/yaml.py": BEFORE["src/parsers/yaml.py"],
    "src/formats/toml.py": BEFORE["src/parsers/toml.py"],
    "docs/index.md": "Index.\n",
    ".gitignore": "out/\n",
    "package.json": json.dumps({"scripts": {"check": "eslint ."}, "devDependencies": {"prettier": "^3"}}),
    "Makefile": ".PHONY: migrate\nfmt:\n\truff format\nbuild-%:\n\tb\n",
    "justfile": "typecheck:\n    pyright\nmigrate:\n    alembic\nlong:\n    l\nalias short := long\n",
    "Taskfile.yml": "version: 3\ntasks:\n  generate: {cmds: [go], aliases: [gen]}\n",
    "mise.toml": "[tools]\nrust = '1'\n",
}


@pytest.fixture(scope="module")
def moved_on(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("code"))
    project.git("init", "-q")
    project.git("config", "user.name", "Tester")
    project.git("config", "user.email", "tester@example.org")
    code.commit(project, BEFORE)
    code.commit(project, AFTER)
    return project


def found(project, text, name="AGENTS.md"):
    code.write(project, {name: text + "\n"})
    return [(one["text"], one["now"]) for one in project.run("drift", name, "--json").json["references"]]


@pytest.mark.parametrize(
    ("line", "text", "now"),
    [
        ("Run `scripts/deploy.sh prod`.", "scripts/deploy.sh", "ops/release.sh"),
        ("Run **scripts/deploy.sh**.", "scripts/deploy.sh", "ops/release.sh"),
        ("```sh\n$ ./scripts/deploy.sh # ships it\n```", "./scripts/deploy.sh", "./ops/release.sh"),
        ("| Deploy | `scripts\\deploy.sh:12` |", "scripts\\deploy.sh", "ops/release.sh"),
        ("Old builds are removed nightly. Run `scripts/deploy.sh`.", "scripts/deploy.sh", "ops/release.sh"),
        ("Parsers are in `/src/parsers/`.", "/src/parsers/", "/src/formats/"),
        ("Edit `src/parsers/**/*.py`.", "src/parsers/", "src/formats/"),
        ("Use `logger.ts` instead of `console.log`.", "logger.ts", None),
        ("```\n├── logger.ts   # Logging\n```", "logger.ts", None),
        ("`*_decorators.go` holds them.", "*_decorators.go", None),
        ("Read [the guide](docs/setup%20guide.md#top).", "docs/setup%20guide.md", None),
        ("Lies `docs/größe.md`.", "docs/größe.md", None),
        ("See the `Dockerfile`.", "Dockerfile", None),
        ("Then npm run lint.", "npm run lint", "npm run check"),
        ("`cd web && CI=1 pnpm --filter web lint --fix`", "pnpm --filter web lint", "pnpm --filter web check"),
        ("`npm test`", "npm test", None),
        ("`make migrate m=x`", "make migrate", "just migrate"),
        ("`make -C . docs-html`", "make -C . docs-html", None),
        ("`just type-check`", "just type-check", "just typecheck"),
        ("`just e2e`", "just e2e", None),
        ("`task db:up`", "task db:up", None),
        ("`mise run bench`", "mise run bench", None),
        ("`mise run db:reset`", "mise run db:reset", None),
    ],
)
def test_a_lost_reference_is_found_with_its_successor(moved_on, line, text, now):
    assert found(moved_on, line) == [(text, now)]


@pytest.mark.parametrize(
    "line",
    [
        "`scripts/seed.py`, `kept.sh`, `yaml.py` and `make fmt` are all here.",
        "`scripts/never.sh` and `make never` never existed.",
        "Your app's settings go in `vite.config.mjs`.",
        "```\nmigrate: error: out of order\n  scripts/deploy.sh\n```",
        "Name it after its job, e.g. `scripts/deploy.sh`.",
        "`scripts/deploy.sh` was removed in May.",
        "Do not use `make migrate`.",
        "~~Run `scripts/deploy.sh`.~~",
        "The build creates `docs/größe.md`.",
        "```sh\ncat a > scripts/deploy.sh\n```",
        "```python\nopen('scripts/deploy.sh')\n```",
        "[`scripts/deploy.sh`](https://example.org/other/scripts/deploy.sh)",
        "Open `out/report.html`.",
        "Keep `notes.md` short.",
        "Please make sure that you just type-check it.",
        "`pnpm install`, `pnpm prettier .` and `bun test`",
        "`make build-web`, `just short` and `task gen`",
        "`npm run lint:<name>`",
        "In `app/models/user.rb` and `config/routes.rb`, run `npm test` and read `Dockerfile`.",
    ],
)
def test_no_alarm_is_raised_for(moved_on, line):
    assert found(moved_on, line) == []


def test_a_link_is_judged_and_repaired_from_its_own_folder(moved_on):
    text = "[Parser](../src/parsers/yaml.py), [index](index.md)"
    assert found(moved_on, text, "docs/AGENTS.md") == [("../src/parsers/yaml.py", "../src/formats/yaml.py")]


def test_a_bare_name_counts_if_the_text_had_it_while_the_file_existed(tmp_path):
    project = code.begin(Project(tmp_path))
    code.commit(project, {"ci/nightly.yml": "on: push\n", "AGENTS.md": "Edit `nightly.yml`.\n"})
    code.commit(project, {"ci/nightly.yml": None})
    assert found(project, "Edit `nightly.yml`.") == [("nightly.yml", None)]
    assert found(project, "Edit `nightly.yml`.", "CLAUDE.md") == []


def test_renames_are_followed_to_the_present_and_the_first_one_is_blamed(tmp_path):
    project = code.begin(Project(tmp_path))
    first = code.commit(project, code.MOVE)
    code.commit(project, {"tools/deploy.sh": None, "bin/ship": "echo deploy\n", "AGENTS.md": "`scripts/deploy.sh`"})
    (one,) = project.run("drift", "--json").json["references"]
    assert (one["commit"], one["now"]) == (first, "bin/ship")


def test_a_manifest_that_cannot_be_read_loses_no_script(tmp_path):
    project = code.begin(Project(tmp_path))
    code.commit(project, {"package.json": '{"scripts": {"lint": "x"}}'})
    for broken in ('{"scripts": {"lint": "x",', "[]", '{"scripts": 3}'):
        code.write(project, {"package.json": broken})
        assert found(project, "`npm run lint`") == []
    code.write(project, {"package.json": "\ufeff{}"})
    assert found(project, "`npm run lint`") == [("npm run lint", "make lint")]


@pytest.mark.parametrize(
    ("call", "before", "after", "elsewhere"),
    [
        ("make ship", {"Makefile": "ship:\n"}, {"Makefile": "include $(TOP)/rules.inc\n"}, {"ci/rules.inc": "ship:\n"}),
        ("just ship", {"justfile": "ship:\n"}, {"justfile": "import './ci/rules'\n"}, {"ci/rules": "ship:\n"}),
        (
            "task ci:ship",
            {"Taskfile.yml": "tasks: {'ci:ship': x}"},
            {"Taskfile.yml": "includes: {ci: {taskfile: ci/rules.yml}}"},
            {"ci/rules.yml": "tasks: {ship: x}"},
        ),
        (
            "mise run ship",
            {"mise.toml": "tasks.ship = 'x'"},
            {"mise.toml": "task_config.includes = ['rules.toml']"},
            {"rules.toml": "[ship]"},
        ),
        (
            "mise run ci:ship",
            {".mise/tasks/ci/ship": "x"},
            {".mise/tasks/ci/ship": None, "mise.toml": "task_config.includes = ['jobs']"},
            {"jobs/ci/ship.sh": "x", "jobs/other": "y"},
        ),
        (
            "mise run ship",
            {"mise.toml": "tasks.ship = 'x'"},
            {"mise.toml": "task_config.includes = ['jobs']"},
            {"jobs/deliver.sh": "#MISE alias=['ship']", "jobs/other": "y"},
        ),
    ],
)
def test_a_script_is_lost_only_if_the_included_files_are_known_to_lack_it(tmp_path, call, before, after, elsewhere):
    project = code.begin(Project(tmp_path))
    code.commit(project, before)
    code.commit(project, after)
    assert found(project, f"`{call}`") == []
    code.write(project, elsewhere)
    assert found(project, f"`{call}`") == []
    (name, text), *_ = elsewhere.items()
    code.write(project, {name: None} if "ship" in name else {name: text.replace("ship", "other")})
    assert found(project, f"`{call}`") == [(call, None)]


def test_a_folder_that_became_a_submodule_is_not_lost(tmp_path):
    project = code.begin(Project(tmp_path))
    head = project.git("rev-parse", "HEAD").stdout.strip()
    project.git("rm", "-qr", "scripts")
    (tmp_path / "scripts").mkdir()
    project.git("update-index", "--add", "--cacheinfo", f"160000,{head},scripts")
    project.git("commit", "-qm", "Split the scripts off")
    assert found(project, "Run `scripts/deploy.sh`.") == []
