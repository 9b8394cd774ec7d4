"""How many of the pages that `init --yes` chooses a lead would keep, by the labels in init_labels.yaml.

    python tests/bench/init_choice.py CLONES [--use tune|report] [--wikimem PROGRAM] [--verbose]

CLONES is a folder with a clone of each handbook, named OWNER+NAME. `--wikimem` measures another release.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml
from harness import CLONES

_CI = {".github/workflows/ci.yml": "on: push\n", "README.md": "# Service\n"}
REPOSITORIES = {
    "python": {"pyproject.toml": '[project]\ndependencies = ["fastapi"]\n', "Dockerfile": "FROM python\n"}
    | dict.fromkeys(["app/main.py", "app/models.py", "app/views.py", "tests/test_main.py"], ""),
    "terraform": {"main.tf": 'provider "aws" {}\n'} | dict.fromkeys(["variables.tf", "modules/vpc/main.tf"], ""),
    "typescript": {"package.json": '{"dependencies": {"react": "19"}, "devDependencies": {"jest": "29"}}\n'}
    | dict.fromkeys(["src/App.tsx", "src/api.ts", "src/App.test.tsx", "src/app.css", "index.html"], ""),
    "rails": {"Gemfile": 'gem "rails"\n', "Dockerfile": "FROM ruby\n"}
    | dict.fromkeys(["app/models/user.rb", "config/routes.rb", "app/views/home.html.erb", "spec/user_spec.rb"], ""),
}


def chosen(wikimem, clone, files):
    """Return the pages that `init --yes` links in a new repository with these files, without their extensions."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        for name, text in (files | _CI).items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        for command in (["git", "init", "-q"], ["git", "add", "."], [wikimem, "init", clone, "--yes"]):
            subprocess.run(command, cwd=root, check=True, capture_output=True)
        status = subprocess.run([wikimem, "status", "--json"], cwd=root, capture_output=True).stdout
    refs = [file["from"][0] for file in json.loads(status)["files"] if file["name"] != "index"]
    return [re.sub(r"(\.html)?\.mdx?(\.erb)?(#.*)?$", "", ref.partition(":")[2]) for ref in refs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="?", default=CLONES)
    parser.add_argument("--use", choices=["tune", "report"], default="report")
    parser.add_argument("--wikimem", default=str(Path(sys.executable).with_name("wikimem")))
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    if not options.clones.is_dir():
        parser.error(f"{options.clones} is not a folder")
    total = Counter()
    for handbook, labels in yaml.safe_load(Path(__file__).with_name("init_labels.yaml").read_text()).items():
        if labels["use"] != options.use:
            continue
        counts = Counter()
        for stack, files in REPOSITORIES.items():
            guides = {labels["under"] + page for page in labels["guide"].get(stack, ())}
            keep = guides | {labels["under"] + page for page in (*labels["any"], *labels.get(stack, ()))}
            pages = chosen(options.wikimem, options.clones.resolve() / handbook, files)
            counts.update(pages=len(pages), kept=len(keep & set(pages)))
            counts.update(guides=bool(guides), found=bool(guides & set(pages)))
            if options.verbose:
                print(f"  {stack}:", *(f"{'+' if page in keep else '-'}{page}" for page in pages))
        show(handbook, counts)
        total += counts
    show("all", total)


def show(name, counts):
    share = f"{counts['kept']} of {counts['pages']} pages worth keeping ({counts['kept'] / counts['pages']:.0%})"
    print(f"{name}: {share}; the stack's guide in {counts['found']} of {counts['guides']}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as state:
        os.environ["XDG_STATE_HOME"] = state  # The offline copies go there.
        main()
