"""Two teammates write, mark, supersede and share in a seeded random order, beside a plain model of their entries."""

import random
import re

import pytest

from support.project import Project
from support.sharing import Machine

KINDS = ("decision", "pitfall", "task", "facts")
NAMES = ("aardvark", "badger", "capybara")
SAVE = ("--done", "Moved token checks", "--state", "Green")


class Team:
    def __init__(self, folder, chance):
        server = Project(folder / "team.git")
        server.git("init", "-q", "--bare")
        self.chance, self.machines = chance, []
        for name in ("Dana", "Kim"):
            (folder / name).mkdir()
            self.machines.append(Machine(folder / name, name, server.root))
        self.open, self.written, self.count = set(), set(), 0
        self.unshared = {machine: set() for machine in self.machines}
        """The texts of which the other has not heard the last, and whether that was their closing."""

    def unsettled(self, machine):
        return {text for other, news in self.unshared.items() if other is not machine for text, _ in news}

    def write(self, machine, kind=None, *more):
        """Both may write the same words unaware of each other, but not while one has closed them unheard."""
        kind = kind or self.chance.choice(KINDS)
        text = f"{kind} {self.chance.choice(NAMES)}"
        if more or any((text, True) in news for other, news in self.unshared.items() if other is not machine):
            self.count += 1
            text = f"{kind} number{self.count}"
        spelled = self.chance.choice([text, text.capitalize(), f"{text}."])
        project = self.chance.choice([(), ("-p", "billing"), ("-p", "web")])
        said = f"{spelled} because of reason {self.chance.randrange(3)}" if kind == "decision" else spelled
        ways = [("note", said, *more) if kind == "facts" else ("record", kind, said, *more)]
        if kind != "facts" and not more:
            self.count += 1
            part = {"task": "--next"}.get(kind, f"--{kind}")
            ways.append(("save", f"Part{self.count}", *SAVE, part, said))
            ways += [("note", "-s", "tomorrow", said)] * (kind == "task")
        words = self.chance.choice(ways)
        if words[0] == "save" and self.chance.random() < 0.5:
            machine.ok(*words, *project, "--checkpoint", "--next", "task resume")
            self.note(machine, "task resume")
            words = words[:6]
        machine.ok(*words, *project)
        self.note(machine, text)

    def note(self, machine, text, *, closed=False):
        (self.open.remove if closed else self.open.add)(text)
        self.written.add(text)
        self.unshared[machine].add((text, closed))

    def close(self, machine):
        known = [e for e in entries(machine) if said(e) not in self.unsettled(machine) | {"task resume"}]
        if known:
            entry = self.chance.choice(sorted(known, key=said))
            if self.chance.random() < 0.5:
                machine.ok("mark", entry["id"], "done")
            else:
                self.write(machine, entry["kind"], "--supersedes", entry["id"])
            self.note(machine, said(entry), closed=True)

    def share(self, _=None):
        for machine in (*self.machines, self.machines[0]):
            machine.share()
            self.unshared[machine].clear()

    def check(self, machine):
        unsure = self.unsettled(machine)
        assert sorted(said(e) for e in entries(machine) if said(e) not in unsure) == sorted(self.open - unsure)
        brief = machine.ok("brief").stdout.lower()
        for text in self.written - unsure:
            assert len(re.findall(rf"{text}\b", brief)) <= (text in self.open), brief


def entries(machine, *options):
    return [entry for entry in machine.ok("records", "--json", *options).json["entries"] if entry["kind"] in KINDS]


def said(entry):
    return entry["text"].lower().partition(" because")[0].rstrip(".")


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 7))])
def test_each_open_entry_appears_once_no_closed_one_is_current_and_all_can_be_found(tmp_path, later, seed):
    chance = random.Random(seed)
    team = Team(tmp_path, chance)
    for _ in range(40 if seed else 15):
        machine = chance.choice(team.machines)
        chance.choices([team.write, team.close, team.share], [6, 3, 1])[0](machine)
        later(seconds=chance.choice([0, 0, 0, 100, 86400]))
        team.check(machine)

    team.share()

    for machine in team.machines:
        team.check(machine)
        assert set(map(said, entries(machine, "--status", "all"))) == team.written
    for text in team.written:
        hits = machine.ok("search", text, "--words", "--limit", "99", "--json").json["hits"]
        assert any(text in hit["text"].lower() for hit in hits)
