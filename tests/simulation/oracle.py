"""What must hold, judged from the files' bytes, the model wiki and the tags alone."""

import re
from difflib import SequenceMatcher

from wikimem.config.text import bytes_hash, text_hash

from .desk import REJECTED, Intent, split
from .wiki import DIGEST, DIGESTED, LEAK, LINKS, MIRRORS, copies, cut, sections, tags

MAX_AGE, GRACE = 72 * 3600, 7 * 86400


class Broken(AssertionError):
    def __init__(self, promise, *evidence):
        super().__init__("\n".join([promise, *map(str, evidence)]))
        self.promise = promise


def require(holds, promise, *evidence):
    if not holds:
        raise Broken(promise, *evidence)


def tangled(text):
    return "<<<<<<< " in text


def nothing_lost(world, desk, before, after, *, unasked):
    """Holds for every run. One that nobody asked to drop text also leaves each unpublished line in its file."""
    for file in LINKS:
        old, new = before[file], after[file]
        if old == new:
            continue
        require(not tangled(new), "wikimem writes no markers", old, new)
        require(split(new)[1].strip(), "a file is always whole", old, new)
        if written := tags(old) - world.published():
            desk.archived.add(old)
            lost = written - tags(new) - desk.intents[file].dropped
            require(not (unasked and lost), "a written line stays in its file", lost, old, new)
        if old:
            require(old in stored(desk, [old]), "a replaced version goes to the history", old)


def stored(desk, texts):
    """Those of `texts` that `wikimem log` can bring back."""
    state = desk.root / ".wikimem"
    listed = "".join(path.read_text() for path in state.glob("history/*.jsonl")) if texts else ""
    paths = {text: state / "texts" / name for text in texts if (name := bytes_hash(text.encode())) in listed}
    return {text for text, path in paths.items() if path.exists() and path.read_bytes().decode() == text}


def history_kept(desk):
    missing = desk.archived - stored(desk, desk.archived)
    require(not missing, "written versions never expire", *missing)


def judge(world, desk, report, before, after, *, asked):
    """`asked`: the wiki answered in this very run, which also pulled."""
    for file in report.files:
        blocks = {finding.code for finding in file.findings if finding.blocking}
        codes = {finding.code for finding in file.findings}
        name = file.name
        if name not in LINKS:
            require(not (asked and blocks), "the index never blocks after a pull", blocks, desk.read(name))
            continue
        is_waiting = "missing" in codes or (name in MIRRORS and "behind" in codes)
        if is_waiting and before[name] == after[name] and world.merge_has_changed(desk, name):
            continue  # A pull would stop `git merge --abort`, so it waits, and says so.
        strayed = desk.intents[name].strayed
        if not blocks:
            _confirmed(world, desk, name)
            require(not tangled(after[name]), "a file with markers never passes", after[name])
        if name in MIRRORS and not blocks:
            _fresh(world, desk, name, split(after[name])[1], codes, before[name], asked=asked)
        if any(world.wiki.is_gone(page) for page, _ in LINKS[name]) or not asked:
            continue
        excused = {"conflict", "held"} | ({"behind"} if name == DIGEST else set())
        if "held" in blocks and desk in world.heirs.values() and not before[name] and LEAK in world.wiki.body(name):
            excused.add("missing")  # The only text that this heir was ever offered has the secret.
        require(blocks <= excused, "nothing blocks that a pull could mend", name, file.findings, after[name])
        if name == DIGEST:
            _digest(world, desk, after[name], codes, blocks)
        elif "conflict" in blocks:
            _contested(world, desk, name, after[name])
        elif not blocks:
            _edit_survives(world, desk, name, before[name], after[name], strayed)


def _confirmed(world, desk, file):
    for page, _ in LINKS[file]:
        look = world.looks(desk).get(page)
        recent = look and -200 < world.clock() - look.at < MAX_AGE + 200
        require(recent, "only a recent answer confirms", file, look, world.clock())
        require(not look.gone, "a page that is gone blocks", file)


def _fresh(world, desk, file, body, codes, before, *, asked):
    """The body is no older than the last look, but for what somebody really added or removed."""
    wiki, intent, found = world.wiki, desk.intents[file], tags(body)
    may, must = set(), set()
    late = world.committed_late.intersection(base_of(world, file, desk.read(file)) or ()) - desk.had
    for page, section in LINKS[file]:
        since = world.looks(desk)[page].version
        texts = wiki.texts(page, section)
        if not (asked or wiki.history) and (len(set(texts)) < len(texts) or late.intersection(texts)):
            since = 0  # Without times, nothing orders a text that the page had twice, or that git has out of order.
        versions = [tags(text) for text in texts[since:]]
        may |= set.union(*versions)
        must |= set.intersection(*versions)
    extra, lacking = found - may - intent.kept, must - found - intent.dropped
    shown = (
        file,
        f"stale: {extra}, lacking: {lacking}",
        "was:",
        before,
        "is:",
        desk.read(file),
        "wiki:",
        wiki.body(file),
    )
    require(not (extra or lacking), "a mirror that passes differs from the wiki only by real edits", *shown)
    if asked:
        same = body == wiki.body(file)
        require(same != ("edited" in codes), "a mirror is `edited` exactly if it differs from the wiki", *shown)
        require(same or intent.kept or intent.dropped & may, "an untouched mirror has the wiki's very bytes", *shown)
        dropped = intent.dropped - (world.published() if same else set()) - found
        kept = frozenset() if same else intent.kept - (found & may)
        desk.intents[file] = Intent(kept, dropped, intent.strayed & (found ^ must))


def base_of(world, file, text):
    """The wiki's texts that the header names."""
    names = re.findall(r"hash: ['\"]?(\w{20})", split(text)[0])
    known = {text_hash(old): old for page, section in LINKS[file] for old in world.wiki.texts(page, section)}
    return [known[name] for name in names] if len(names) == len(LINKS[file]) else None


def _contested(world, desk, file, text):
    promise = "a conflict needs two edits under one heading, or a base that cannot be found"
    if tangled(text):
        require(desk.intents[file] != Intent() or not world.wiki.history, promise, text)
        return
    parts = base_of(world, file, text)
    if parts and desk.intents[file].strayed & (tags(text) ^ tags("".join(parts))):
        return  # The file really takes back a change of the wiki.
    if parts and any(text.count(f" {tag} ") > 1 for tag in world.published()):
        return  # The file really has a line of the wiki twice.
    if parts and (world.wiki.history or set(parts) <= desk.had):
        local, wiki = sections(split(text)[1]), sections(world.wiki.body(file))
        bases = map(sections, _bases_of_body(world, desk, file, text))
        overlap = any(len({base[title], local.get(title), wiki[title]}) == 3 for base in bases for title in base)
        require(overlap, promise, text, "base:", *parts, "wiki:", world.wiki.body(file))


def _bases_of_body(world, desk, file, text):
    """The header's base, and those that this very body has had here before."""
    copies = [old for old in (text, *desk.versions) if split(old)[1] == split(text)[1]]
    return {"\n".join(parts) for old in copies if (parts := base_of(world, file, old))}


def _edit_survives(world, desk, file, before, after, strayed):
    """While the wiki stands still, a pull changes no body, except an old copy."""
    parts, body = base_of(world, file, before), split(before)[1]
    if tangled(before) or not (body and parts) or "\n".join(parts) != world.wiki.body(file):
        return
    if not world.was_wiki_text(file, body) and len(_bases_of_body(world, desk, file, before)) == 1:
        mended = tags(body) ^ tags(after)
        survives = body == split(after)[1] or (mended <= strayed and (mended or copies(after) < copies(body)))
        require(survives, "an edit survives a pull that brings nothing", before, after)


def _digest(world, desk, text, codes, blocks):
    covered = [world.covers[tag] for tag in tags(split(text)[1]) if tag in world.covers]
    if tangled(text) or not covered:
        return
    page = world.wiki.text(DIGESTED)
    shown = text, "covers:", *covered, "page:", page
    is_told = "behind" in codes or ("held" in blocks and desk in world.heirs.values())  # The base's new digest waits.
    require(page in covered or is_told, "a digest of an older page is behind", *shown)
    require(set(covered) != {page} or "behind" not in codes, "a digest of the present page is not behind", *shown)
    owed = ("behind" in codes) and (text, len(world.wiki.versions[DIGESTED]))
    if not desk.owing or desk.owing[0] != owed:
        desk.owing = owed, world.clock()
    if owed and world.clock() - desk.owing[1] > GRACE + 200 and not world.skewed:
        require("behind" in blocks, "a digest blocks after its grace", *shown)


def beside_a_rejection(world, desk, file, body):
    """The lines that differ from the wiki in one stretch with a rejected line. A push leaves that stretch alone."""
    wiki, local = (re.findall(r"(?m)^.+$", split(text)[1]) for text in (world.wiki.body(file), body))
    changes = [change for change in SequenceMatcher(None, wiki, local).get_opcodes() if change[0] != "equal"]
    stretches = [tags("\n".join(wiki[i:i_end] + local[j:j_end])) for _, i, i_end, j, j_end in changes]
    kept = desk.intents[file].kept
    return set().union(*(found for found in stretches if any(f"{REJECTED} {tag}" in kept for tag in found)))


def pushed(world, desk, file, pages):
    """`pages` has the wiki's texts before the push."""
    intent = desk.intents[file]
    for page, old in pages.items():
        new = world.wiki.text(page)
        added, removed = tags(new) - tags(old), tags(old) - tags(new)
        require(added <= intent.kept and removed <= intent.dropped, "a push sends only real edits", intent, old, new)
        require("*" not in new and "-  " not in new, "a push sends no formatting", old, new)
        is_kept = LEAK in new or LEAK not in old or REJECTED not in intent.kept
        require(is_kept, "a push takes back no rejected change", old, new)
        linked = dict(LINKS[file])
        outside = [text.replace(cut(text, linked[page]), "") if page in linked else text for text in (old, new)]
        require(outside[0] == outside[1], "a push stays inside its section", old, new)
