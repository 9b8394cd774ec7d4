"""How much of a documentation site reaches the mirror: python tests/bench/dialects.py CLONE[:FOLDER]... [-v]

FOLDER limits the pages; includes may come from the whole clone. The site is not built. What a reader sees is estimated
by the plain reading below, which shares no code with the converter: a page's words without markup, plus the words that
it includes. An include counts as resolved if this reading finds its file and 95% of its words are in the mirror, so one
that cannot be found counts against wikimem. Pictures and text that a generator computes are in neither number.
"""

import os
import re
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

from wikimem.mirror.pages import Page
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, PageRequest, Site

FENCE = r"(?ms:^[ \t>]*(?P<marks>`{3,}|~{3,})(?![`~{])[^\n]*\n.*?^[ \t>]*(?P=marks)[`~]*[ \t]*$)|`[^`\n]+`"
INCLUDES = [
    r'-+8<-+ "(?P<file>[^":]+):?(?P<part>[^"]*)"',
    r'\{[{%<]+ ?include(?:-markdown)? "(?P<file>[^"]+)"[^}]*\}+',
    r"(?ms)(`{3,})\{(?:literal)?include\} (?P<file>\S+)(?P<options>.*?)\1",
    r"\[!(?i:include|code[\w-]*) ?\[[^\]]*\]\((?P<file>[^)?#]+)(?P<options>[^)]*)\)\]",
    r':::code (?=.*source="(?P<file>[^"]+)")(?P<options>.*):::',
    r"!\[\[(?P<note>(?:[^\]|#.]|\.(?!\w{2,6}[\]|#\\]))*)#?(?P<part>(?<=#)[^\]|]*)?(?:\|[^\]]*)?\]\]",
    r"(?m)^import (?P<component>[A-Z]\w*) from ['\"](?P<file>[^'\"]+\.mdx?)['\"];?",
]
MARKUP = re.compile(
    r"(?s)<!--.*?-->|\{/\*.*?\*/\}|%%.*?%%|<(script|style|head)>.*?</\1>|<code class=.expression.>.*?</code>"
    r"|</?[A-Za-z][^<>]*>|\{\{.*?\}\}|\{%.*?%\}|&\w+;"
    r"|(?<=\])\((?:[^()]|\([^()]*\))*\)|!\[\[[^\]]*\]\]|\[\[[^\]|]*\||\{[:.][^}]*\}"
    r"|(?m:^(?:import [^\n]*['\"];?$|export .*?\n\n|% [^\n]*|\[[^\]]+\]: [^\n]*))"
)


def words(text):
    return Counter(re.findall(r"[^\W_]+", text.lower()))


def body(text):
    return re.sub(r"(?s)\A(---|\+\+\+)\n.*?\n\1\n", "", text)


def excerpt(text, part, options):
    if found := re.search(r":start-after: (.*)", options):
        text = text.partition(found[1].strip())[2]
    if found := re.search(r":end-before: (.*)", options):
        text = text.partition(found[1].strip())[0]
    if found := re.search(r'(?i)(?:name=|id="|^#)([\w.-]+)', options):
        start = (
            rf"(?im)(?:#region (?:snippet)?{re.escape(found[1])}\s*$|(?://|<!--) ?<(?:snippet)?{re.escape(found[1])}>)"
        )
        text = re.split(r"#endregion|// ?</|<!-- ?</", "".join(re.split(start, text, maxsplit=1)[1:]))[0]
        return re.sub(r"#region.*|// ?<\w+>", "", text)
    if found := re.search(r'(?:range="?|:lines: )([\d,-]+)', options):
        spans = [(span.split("-")[0], span.split("-")[-1]) for span in found[1].split(",")]
        return "\n".join(row for a, b in spans for row in text.split("\n")[int(a or 1) - 1 : int(b or 10**6)])
    if part.startswith("^"):
        return next((block.split("\n")[-1] for block in re.findall(rf"(?s)(.*\S)\s*\{part}\s", text + "\n")), "")
    if part and (found := re.search(rf"(?ims)^(#+) {re.escape(part.split('#')[-1])} *$.*?(?=^(?!\1#)#+ |\Z)", text)):
        return found[0]
    return text.partition(f"[start:{part}]")[2].partition(f"[end:{part}]")[0] if part else text


class Reader:
    def __init__(self, root):
        self.root, self.by_name = root, {}
        for file in sorted(root.rglob("*.*"), reverse=True):
            self.by_name.setdefault(file.name.lower(), []).append(file)
        shared = root / "src/theme/MDXComponents.js"  # Docusaurus imports these into every page.
        self.imports = "".join(
            re.findall(r"(?m)^import .*\.mdx?['\"];?\n", shared.read_text() if shared.exists() else "")
        )

    def find(self, page, named):
        if named.get("note") is not None:
            name = named["note"].rstrip("\\").split("/")[-1].lower()
            found = self.by_name.get(f"{name}.md", []) if name else [page]
            return max(found, key=lambda file: len(os.path.commonpath([file, page])), default=None)
        name = re.sub(r"^(?:@site|~)?/", "", unquote(named["file"]).replace("\\_", "_"))
        folders = [folder for folder in page.parents if folder.is_relative_to(self.root)]
        files = [folder / f"{name}{end}" for folder in folders for end in ("", ".md")]
        for end in (name, f"{name}.md"):  # The site's settings may name any folder to look in.
            files += [file for file in self.by_name.get(Path(end).name.lower(), []) if str(file).endswith(f"/{end}")]
        return next((file for file in files if file.is_file() and (file != page or named.get("options"))), None)

    def read(self, page, text, depth=0):
        """Return the words that a reader sees, and those of each include (None if it is not found)."""
        includes, text = [], self.imports + text

        def include(match):
            named = match.groupdict()
            if named.get("shown") or (named.get("component") and not re.search(f"<{named['component']}\\b", text)):
                return match[0]
            if (named.get("file") or "").endswith(".svg"):
                return ""  # A picture has no words.
            file, found = self.find(page, named), None
            if file and depth < 5:
                part = excerpt(
                    body(file.read_text("utf-8-sig", "replace")), named.get("part") or "", named.get("options") or ""
                )
                part = re.sub(r".*-8<-+ (?:\[(?:start|end):.*|\Z)", "", part)
                found = self.read(file, part, depth + 1)[0] if file.suffix in (".md", ".mdx", ".html") else words(part)
                found = found if part.strip() or not file.stat().st_size else None
            includes.append((match[0], found))
            return ""

        for pattern in INCLUDES:
            flags, rest = re.fullmatch(r"(\(\?\w+\))?(.*)", pattern).groups("")
            examples = "" if "8<" in rest or "`" in rest else f"|(?P<shown>{FENCE})"
            text = re.sub(flags + rest + examples, include, text)
        code = " ".join(match[0].partition("\n")[2] or match[0] for match in re.finditer(FENCE, text))
        seen = words(code) + words(MARKUP.sub(" ", re.sub(FENCE, " ", text)))
        return sum((found for _, found in includes if found), seen), includes


def measure(place, verbose):
    clone, _, folder = place.partition(":")
    root = Path(clone).resolve()
    files = [file for file in sorted((root / folder).rglob("*")) if file.suffix in (".md", ".mdx")]
    names = [name for file in files if not re.search(r"(^|/)[._]", name := file.relative_to(root).as_posix())]
    source = connect(Site("site", "folder", str(root), root, Path(os.devnull)))
    reader, tally = Reader(root), Counter()
    for name, page in source.fetch([PageRequest(name) for name in names], Deadline(3600)):
        text = page.text if isinstance(page, Page) else ""
        seen, includes = reader.read(root / name, body((root / name).read_text("utf-8-sig", "replace")))
        kept = words(text)
        missed = [tag for tag, found in includes if found is None or (found - kept).total() > 0.05 * found.total()]
        tally.update(includes=len(includes), missed=len(missed), words=seen.total(), lost=(seen - kept).total())
        tally.update(gaps=text.count("[Not mirrored: "))
        if verbose and (missed or (seen - kept).total() > 20):
            print(f"  {name}: {missed[:3]} {(seen - kept).most_common(8)} {'' if text else page}")
    share = f"{1 - tally['missed'] / tally['includes']:.1%}" if tally["includes"] else "none found"
    print(
        f"{root.name}: {len(names)} pages; {tally['includes'] - tally['missed']} of {tally['includes']} includes "
        f"({share}); {1 - tally['lost'] / max(tally['words'], 1):.2%} of "
        f"{tally['words']} words; {tally['gaps']} gaps"
    )


if __name__ == "__main__":
    places = [argument for argument in sys.argv[1:] if argument != "-v"] or os.environ.get("WIKIMEM_SITES", "").split()
    if not places:
        sys.exit("Name the clones of some documentation sites, as arguments or in WIKIMEM_SITES.")
    for place in places:
        measure(place, "-v" in sys.argv)
