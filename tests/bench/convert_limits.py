"""Worst cases for the converters: `python tests/bench/convert_limits.py [NAME...]`.

Each input runs in a process of its own, capped at 512 MB. CPU time is shown in seconds and as a multiple of 5 MiB of
ordinary prose. Exits with 1 if a process crashes, or takes over two seconds to refuse its input.
"""

import subprocess
import sys
import time

SIZE = 5 * 1024 * 1024 - 100
PROSE = "Deploy on Tuesday, once the tests pass and the owner of the service has agreed to it.\n\n"
UNITS = {
    "prose": PROSE,
    "cyrillic": "Выкладываем по вторникам, когда тесты прошли и владелец согласен с этим решением.\n\n",
    "lines": "a\n", "word": "a", "spaces": " ", "stars": "*a", "underscores": "_", "quotes": ">", "pipes": "|",
    "headings": "# h\n", "bullets": "- ", "items": "- item\n", "fences": "```\n", "ticks": "` ``", "tabs": "\ta\n",
    "brackets": "[", "links": "[a](b) ", "open links": "](", "parens": "](a(b)", "wikilinks": "[[a]] ",
    "comments": "<!--", "nested": "<div>", "open tags": '<a b="', "tags": "<b>a</b> ", "paragraphs": "<p>a b</p>",
    "cells": "<table><tr><td>a<td>b</table>\n", "spans": "<table><tr><td colspan=999 rowspan=0>a<tr><tr>",
    "deep": "<ul><li><b>" * 45 + PROSE * 20 + "</b></li></ul>" * 45, "entities": "&amp;", "breaks": "a<br>",
    "navs": '<div class="nav">' * 100 + PROSE * 100 + "</div>" * 100,
    "notices": '<div class="note">' * 100 + PROSE * 100 + "</div>" * 100,
    "liquid": "{% a ", "raw": "{% raw %}", "erb": "<% ", "hugo": "{{< a >}}", "jsx": "{/* ", "percent": " %%",
    "imports": "@a/b ", "owners": "Owner: a\n", "keys": "token=", "passwords": "password: aB3$kq9z ", "rules": "---\n",
    "zero width": "\u200ba", "private keys": "-----BEGIN PRIVATE KEY-----\n", "prefixes": "sk-", "styles": "<style>a{",
    "placeholders": "password: abcdefg1 ", "contents": "<!-- toc -->\n- [a](#a)\n",
    "components": "import A from '@a'\n<A b />",
    "doku marks": "**a//b", "doku rows": "|a|b|\n", "doku items": "  * a\n", "doku notes": "((a))",
    "macros": '<ac:structured-macro ac:name="info"><ac:rich-text-body>a</ac:rich-text-body></ac:structured-macro>',
}  # fmt: skip
WRAPPERS = {
    "in navs": '<div class="nav">', "in notices": '<div class="note">', "in forms": "<form>", "in sups": "<sup>",
    "in labels": '<span class="sr-only">', "in links": '<a href="#a"><div>', "in items": "<ul><li>",
    "in code": "<code>",
}  # fmt: skip


def wrapped(opening):
    """Much text, then many elements, as deep as they may be."""
    depth = 140 // opening.count("<")
    yield opening * depth + PROSE * ((SIZE - 5000) // len(PROSE))
    yield opening * depth + "<i></i>" * 45_000 + "<pre>a</pre>"


def inputs(unit):
    """As large as a page may be, then padded or cut to stay just inside the limits on lines and marks."""
    yield unit * (SIZE // len(unit.encode()))
    marks = max(sum(map(unit.count, "<[{`@\\%")), unit.count("\n"), 1)
    small = unit * min(95_000 // marks, SIZE // len(unit.encode()))
    yield small
    yield "\n" + small[:50_000] + "a" * (SIZE - 200_000) + "b"


def measure(name):
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
    from wikimem.config.errors import InputError
    from wikimem.memory.secrets import find_secrets
    from wikimem.mirror.convert import clean, html, markdown, sections
    from wikimem.mirror.sources.confluence import convert as confluence
    from wikimem.mirror.sources.dokuwiki import convert as dokuwiki
    from wikimem.mirror.sources.dokuwiki.links import Links
    from wikimem.mirror.sources.http import stand_ins
    from wikimem.mirror.sources.notion import blocks

    def notion(text):
        runs = ([{"plain_text": text[at : at + 2000]}] for at in range(0, len(text), 2000))
        return blocks.to_markdown([{"id": "", "type": "paragraph", "paragraph": {"rich_text": r}} for r in runs], "0")

    jobs = {
        "markdown": lambda text: markdown.convert_markdown(text, path="a.mdx"),
        "html": lambda text: html.web_page(text, "https://example.org/"),
        "stand-in": stand_ins.looks_like_error,
        "confluence": lambda text: confluence.convert_storage(text, confluence.Place("https://example.org", "A", "1")),
        "dokuwiki": lambda text: dokuwiki.convert_dokuwiki(text, Links("https://example.org/", "a")),
        "notion": notion,
        "outline": lambda text: sections.outline(text, max_lines=100),
        "secrets": find_secrets,
        "unseen": clean.unseen,
    }
    times = []
    for size, text in enumerate(inputs(UNITS[name]) if name in UNITS else wrapped(WRAPPERS[name])):
        for job, run in jobs.items():
            start = time.process_time()
            try:
                run(text)
            except InputError:
                job += ", refused"
            times.append((time.process_time() - start, f"{job} #{size}"))
    print(*max(times), *(f"| {job} {seconds:.1f}" for seconds, job in times if 2 < seconds < max(times)[0]))
    return 3 * any(seconds > 2 and "refused" in job for seconds, job in times)


def main(names):
    baseline, failed = None, False
    for name in dict.fromkeys(["prose", *names]):
        try:
            done = subprocess.run(
                [sys.executable, __file__, "--one", name], capture_output=True, text=True, timeout=300
            )
        except subprocess.TimeoutExpired:
            done = subprocess.CompletedProcess([], 1, "", "timed out")
        failed = failed or bool(done.returncode)
        if done.returncode not in (0, 3):
            print(f"{name:14} CRASHED {done.stderr[-200:]}", flush=True)
            continue
        seconds, job = done.stdout.split(maxsplit=1)
        baseline = baseline or float(seconds)
        print(f"{name:14} {float(seconds):5.2f} s {float(seconds) / baseline:5.1f}x  {job.strip()}", flush=True)
    return failed


if __name__ == "__main__":
    sys.exit(measure(sys.argv[2]) if sys.argv[1:2] == ["--one"] else main(sys.argv[1:] or [*UNITS, *WRAPPERS]))
