"""Replay a year of a handbook's git history, with one check each working day, and count the blocks and warnings.

uv run python tests/bench/replay.py CLONE... [--until 2024-06-25] [--scale 1] [--seed 1]

Pages, sections and folders are drawn at random, half of them from those that are renamed or removed during the year.
The team brings a digest up to date three days after it falls behind, ends each block at once, and ignores every
warning. Blocks are judged from the clone, with none of wikimem's code.
"""

import argparse
import json
import os
import posixpath
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.project import Project

HANDBOOKS = ("sourcegraph+handbook", "18F+handbook")
STILL_THERE = 0.9
"""The share of a text's three-word phrases that must survive."""


def git(folder, *words):
    command = ["git", "-c", "core.quotePath=false", "-C", folder, *words]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode(errors="replace")


def is_page(path):
    return bool(re.fullmatch(r"(?:\w[^/#*]*/)+[^_.][^/#*]*\.md(?:\.erb)?", path))


def words(text):
    return re.findall(r"[^\W_]+", re.sub(r"(?m)\]\([^)]*\)|^\[[^\]]*\]: .*", " ", text).lower())


def share(text, other):
    old, new = ({*zip(found, found[1:], found[2:], strict=False)} for found in (words(text), words(other)))
    return len(old & new) / max(1, len(old))


def titles_in(text):
    return {title.strip() for title in re.findall(r"(?m)^#{2,3} (\w[\w ,?-]*)$", re.sub(r"(?s)```.*?```", "", text))}


def draw(wiki, first, last, scale, rng):
    """Return the settings of the files. Up to half of each kind name something that does not keep its name."""
    old, new = (
        set(filter(is_page, git(wiki, "ls-tree", "-r", "--name-only", at).splitlines())) for at in (first, last)
    )
    texts = {path: git(wiki, "show", f"{first}:{path}") for path in rng.sample(sorted(old), min(len(old), 150 * scale))}
    pages = [path for path, text in texts.items() if len(words(text)) >= 100]
    edited = set(git(wiki, "diff", "--name-only", first, last).splitlines()) & new
    texts_then = {path: git(wiki, "show", f"{last}:{path}") if path in edited else texts[path] for path in pages}
    sections = {f"{path}#{t}": t in texts_then[path] for path in pages for t in sorted(titles_in(texts[path]))}
    sizes, kept = Counter(map(posixpath.dirname, old)), set(map(posixpath.dirname, new))
    folders = {f"{folder}/*": folder in kept for folder in sorted(sizes) if 3 <= sizes[folder] <= 40}
    whole, files = {path: path in new for path in pages}, {}
    for kind, mode, size, stays in (
        ("page", "mirror", 10, whole),
        ("section", "mirror", 10, sections),
        ("digest", "digest", 4, whole),
        ("glob", "pointer", 2, folders),
    ):
        names = rng.sample(list(stays), len(stays))
        chosen = [name for name in names if not stays[name]][: size * scale // 2]
        for name in [*chosen, *(name for name in names if stays[name])][: size * scale]:
            files[f"{kind}{len(files)}"] = {"from": f"wiki:{name}", "mode": mode}
    return files


class Replay:
    def __init__(self, wiki, root, files):
        self.wiki, self.root, self.files = wiki, root, files
        self.project = self.workspace("daily")
        self.texts, self.behind_since, self.counts = {}, {}, Counter()

    def workspace(self, name):
        project = Project(self.root / name)
        sources = {"wiki": {"kind": "git", "url": self.wiki.as_uri(), "ref": "replay"}}
        project.settings.write_text(json.dumps({"budget": 10**8, "sources": sources, "files": self.files}))
        return project

    def drop(self, name):
        del self.files[name]
        self.behind_since.pop(name, None)
        self.project.file(name).path.unlink(missing_ok=True)
        self.workspace("daily")

    def start(self):
        """Link the files, leaving out those that cannot be read on the first day, and write the digests."""
        for file in self.project.run("check", "--json", "--timeout", "600").json["files"]:
            if blocks := [finding["message"] for finding in file["findings"] if finding["blocking"]]:
                print(f"left out: {file['name']}: {' '.join(blocks)}")
                self.drop(file["name"])
            elif file["mode"] == "digest":
                self.digest(file["name"])
        self.read_texts()

    def digest(self, name):
        revision = re.search(r"\(revision (\w+)\)", self.project.ok("digest", name).output)[1]
        self.project.ok("digest", name, "--from", "-", "--revision", revision, stdin=f"A summary at {revision}.\n")
        self.project.ok("verify", name)
        self.behind_since.pop(name, None)

    def read_texts(self):
        self.texts = {name: self.project.file(name).path.read_text().partition("\n---\n")[2] for name in self.files}

    def day(self, today, before, commit):
        result = self.project.run("check", "--timeout", "600")
        has_news = re.search(r"(?m)^(warnings:|  fix:)", result.output)
        files = self.project.run("status", "--json").json["files"] if has_news else []
        findings = [(file["name"], finding) for file in files for finding in file["findings"]]
        spelt_out = any(f"{name}: {it['code']}:" in result.output for name, it in findings if not it["blocking"])
        self.counts.update(checks=1, warned=spelt_out or bool(re.search(r"(?m)^(warnings|note):", result.output)))
        for followed in re.findall(r"note: (.* is now headed .*)", result.output):
            self.counts["followed"] += 1
            print(f"{today} followed: {followed}")
        for name, finding in findings:
            if name not in self.files:
                continue
            if finding["blocking"]:
                self.settle(today, name, finding, self.judge(name, finding["code"], before, commit))
            elif finding["code"] == "behind":
                self.behind_since.setdefault(name, today)
        for name in [name for name, since in self.behind_since.items() if (today - since).days >= 3]:
            self.digest(name)
        self.read_texts()

    def settle(self, today, name, finding, verdict):
        self.counts[verdict] += 1
        print(f"{today} {verdict}: {name}: {finding['code']}. {finding['message']}", flush=True)
        if finding["code"] == "behind":
            self.digest(name)
        elif finding["code"] == "held":
            self.project.ok("resolve", name, "--take", "wiki")
        else:
            self.drop(name)

    def judge(self, name, code, before, commit):
        """Return `needless`, `merged` if the text went into another page that already existed, or `justified`."""
        if code == "behind":
            return "needless"  # The team has not had its three days.
        page, _, section = self.files[name]["from"].removeprefix("wiki:").partition("#")
        rows = [row.split("\t") for row in git(self.wiki, "diff", "-M", "--name-status", before, commit).splitlines()]
        if name.startswith("glob"):
            fates = [row[0][0] for row in rows if posixpath.dirname(row[1]) == page[:-2] and row[0][0] in "DR"]
            return "needless" if not fates or fates.count("R") * 2 > len(fates) else "justified"
        page = self.path_at(page, before)
        text = git(self.wiki, "show", f"{before}:{page}") if name.startswith("digest") else self.texts[name]
        text = text.partition("\n")[2] if section else text
        if code == "held":  # For a secret or hidden text, which only a person can judge, or for a loss.
            return "justified"
        places = {row[-1]: row[0][0] == "A" or row[1] == page for row in rows if row[0] != "D" and is_page(row[-1])}
        if git(self.wiki, "ls-tree", commit, "--", page):
            places[page] = True
        holders = [path for path in places if share(text, git(self.wiki, "show", f"{commit}:{path}")) >= STILL_THERE]
        return "needless" if any(places[path] for path in holders) else "merged" if holders else "justified"

    def path_at(self, path, commit):
        """Follow a page through git's own renames."""
        span = f"refs/heads/start..{commit}"
        log = git(self.wiki, "log", "--first-parent", "--reverse", "-M", "--name-status", "--format=", span)
        for old, new in re.findall(r"(?m)^R\d+\t(.*)\t(.*)$", log):
            path = new if path == old else path
        return path

    def fresh_clone(self):
        """Return the files that a machine with nothing but the settings does not get as the daily one has them."""
        clone = self.workspace("fresh")
        clone.run("check", "--timeout", "600")
        mirrors = [name for name, file in self.files.items() if file["mode"] != "digest"]

        def text(project, name):  # The rest of an index quotes the digests.
            body = project.file(name).body
            return body.partition("## On the wiki")[2] if name.startswith("glob") else body

        return [name for name in mirrors if text(clone, name) != text(self.project, name)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clones", nargs="*", type=Path, help="by default two in $WIKIMEM_BENCH_CLONES")
    parser.add_argument("--until", type=date.fromisoformat, help="the last day; by default that of the last commit")
    parser.add_argument("--scale", type=int, default=1, help="multiplies 10 pages, 10 sections, 4 digests, 2 globs")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    folder = os.environ.get("WIKIMEM_BENCH_CLONES")
    clones = options.clones or [Path(folder, name) for name in HANDBOOKS if folder]
    if not clones:
        parser.error("name a clone, or set WIKIMEM_BENCH_CLONES")
    return max(measure(clone, options) for clone in clones)


def measure(clone, options):
    """Print the figures for one handbook, and return 1 if any is past its limit."""
    print(clone)
    log = [line.split() for line in git(clone, "log", "--first-parent", "--format=%ct %H").splitlines()]
    until = options.until or datetime.fromtimestamp(int(log[0][0]), UTC).date()
    days = [day for back in range(365, -1, -1) if (day := until - timedelta(days=back)).weekday() < 5]
    clock = [0.0]

    def go_to(day):
        clock[0] = datetime(day.year, day.month, day.day, 23, tzinfo=UTC).timestamp()
        commit = next((commit for at, commit in log if int(at) <= clock[0]), None)
        commit or sys.exit(f"The history does not reach back to {day}.")
        git(wiki, "update-ref", "refs/heads/replay", commit)
        return commit

    with tempfile.TemporaryDirectory() as scratch, mock.patch("time.time", lambda: clock[0]):
        wiki = Path(scratch, "wiki.git")
        git(scratch, "clone", "-q", "--bare", "--shared", clone.resolve(), wiki)
        git(wiki, "config", "uploadpack.allowFilter", "true")
        git(wiki, "config", "uploadpack.allowAnySHA1InWant", "true")
        last, before = go_to(days[-1]), go_to(days[0])
        git(wiki, "update-ref", "refs/heads/start", before)
        replay = Replay(wiki, Path(scratch), draw(wiki, before, last, options.scale, random.Random(options.seed)))
        replay.start()
        linked = Counter(name.rstrip("0123456789") for name in replay.files)
        for day in days[1:]:
            replay.day(day, before, before := go_to(day))
        differing = replay.fresh_clone()
    counts = replay.counts
    print(f"{days[0]} to {days[-1]}, with {', '.join(f'{size} {kind}s' for kind, size in sorted(linked.items()))}")
    print(f"needless blocks: {counts['needless']}; limit 0")
    print(f"blocks for text that went into another page: {counts['merged']}; for other causes: {counts['justified']}")
    print(f"renamed headings followed: {counts['followed']}")
    print(f"checks that print a warning: {counts['warned']} of {counts['checks']}; limit {counts['checks'] // 5}")
    print(f"files that differ on a fresh clone: {', '.join(differing) or 'none'}")
    return int(bool(counts["needless"] or differing) or counts["warned"] * 5 > counts["checks"])


if __name__ == "__main__":
    sys.exit(main())
