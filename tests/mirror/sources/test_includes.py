"""What a folder and a git repository promise about text that a page takes from other files."""

import subprocess

import pytest

from support.looks import page, push
from wikimem.mirror.convert.gaps import gaps_in
from wikimem.mirror.pages import Unpushable

pytestmark = pytest.mark.slow

MKDOCS = {"mkdocs.yml": "plugins: [macros]\nextra: {port: 8080}\n"}
TEXT = "Use port 8080.\n"
# Each has the tag, and the site's other files. Only one of these holds 8080.
TAGS = {
    "mkdocs": ('--8<-- "inc/all.md:port"', {"mkdocs.yml": "", "inc/all.md": f"--8<-- [start:port]\n{TEXT}"}),
    "mkdocs code": ('```yaml\n--8<-- "app.yaml"\n```', {"mkdocs.yml": "", "app.yaml": "port: 8080\n"}),
    "mkdocs variable": ("Use port {{ port }}.", MKDOCS),
    "docusaurus": ("import P from './\\_p.mdx';\n\n<P />", {"docusaurus.config.js": "", "docs/_p.mdx": TEXT}),
    "hugo": ('{{% include "p.md" %}}', {"hugo.toml": "", "assets/p.md": TEXT}),
    "hugo variable": ('Use port {{< param "port" >}}.', {"hugo.toml": "[params]\nport = 8080\n"}),
    "gitbook": ('{% include "../.gitbook/includes/p.md" %}', {".gitbook/includes/p.md": TEXT}),
    "gitbook variable": (
        'Use port <code class="expression">space.vars.port</code>.',
        {".gitbook/vars.yaml": "port: 8080\n"},
    ),
    "obsidian": ("![[P#Net]]", {".obsidian/app.json": "{}", "notes/P.md": f"# P\n\n## Net\n\n{TEXT}"}),
    "vault without its settings": ("![[P#^port]]", {"notes/P.md": "Other.\n\nUse port 8080. ^port\n"}),
    "myst": ("```{literalinclude} ../app.py\n:lines: 2\n```", {"docs/conf.py": "", "app.py": "import os\nP = 8080\n"}),
    "myst variable": ("Use port {{ port }}.", {"docs/conf.py": "myst_substitutions = {'port': 8080}\n"}),
    "docfx": ("[!code-csharp[](~/A.cs#p)]", {"docfx.json": "{}", "A.cs": "#region p\nint p = 8080;\n#endregion\n"}),
}


@pytest.fixture(params=["folder", "git"])
def wiki(request, open_wiki):
    return open_wiki(request.param)


def put(wiki, files):
    if wiki.kind == "git":
        wiki.commit(files)
    else:
        for path, content in files.items():
            wiki.put(path, content)


def including(tag):
    return {"docs/a.md": f"# Deploy\n\nAsk first.\n\n{tag}\n\nThen ship.\n"}


@pytest.mark.parametrize("kind", TAGS)
def test_a_change_of_the_included_file_alone_is_noticed_and_keeps_the_revision(kind, wiki, site):
    tag, files = TAGS[kind]
    put(wiki, including(tag) | files)
    known = page(site, "docs/a.md")
    put(wiki, {path: text.replace("8080", "9090") for path, text in files.items()})

    now = page(site, "docs/a.md", known)

    assert "8080" in known.text
    assert now.text == known.text.replace("8080", "9090")
    assert (now.revision, now.as_of) == (known.revision, known.as_of)


def test_a_dialect_or_a_missing_file_that_appears_later_is_noticed(wiki, site):
    put(wiki, including("{!port.txt!}"))
    plain = page(site, "docs/a.md")
    put(wiki, {"mkdocs.yml": "site_name: Docs\n"})
    lacking = page(site, "docs/a.md", plain)
    put(wiki, {"port.txt": TEXT})

    assert "{!port.txt!}" in plain.text
    assert [gap.what for gap in gaps_in(lacking.text)] == ["port.txt"]
    assert TEXT in page(site, "docs/a.md", lacking).text


@pytest.mark.parametrize("wiki", ["folder"], indirect=True)
def test_a_site_above_the_root_gives_its_dialect_but_none_of_its_files(wiki, site):
    tags = ["docs/in.txt", "out.txt", "docs/../out.txt", "docs/link.txt", "docs/.env", wiki.path / "out.txt"]
    put(wiki, including("\n\n".join(f'--8<-- "{tag}"' for tag in tags) + "\n\n{{ port }}") | MKDOCS)
    put(wiki, {"docs/in.txt": "Inside.\n", "out.txt": TEXT, "docs/.env": TEXT})
    (wiki.path / "docs/link.txt").symlink_to("../out.txt")
    subprocess.run(["git", "init", "-q", wiki.path], check=True)

    text = page(site._replace(url=str(wiki.path / "docs")), "a.md").text

    assert "Inside." in text
    assert "8080" not in text
    assert len(gaps_in(text)) == 6


def test_a_file_that_is_outside_hidden_or_no_text_is_a_gap(wiki, site):
    names = ["../out.txt", ".env", ".git/config", "logo.png"]
    put(wiki, including("\n\n".join(f'--8<-- "{name}"' for name in names)) | MKDOCS)
    put(wiki, {".env": TEXT, "logo.png": b"\x89PNG\xff\0"})
    if wiki.kind == "folder":
        wiki.put("../out.txt", TEXT)

    assert [gap.what for gap in gaps_in(page(site, "docs/a.md").text)] == names


@pytest.mark.parametrize("kind", ["mkdocs code", "mkdocs variable"])
def test_a_secret_in_included_text_is_held(kind, wiki, project):
    tag, files = TAGS[kind]
    secret = "ghp_" + "k7Qw2Zr9Xb4Lm8Tn3Vc6Yd1Hf5Js0Pa7Ue2G"
    put(wiki, including(tag) | files)
    deploy = project.link("deploy", "wiki:docs/a.md")
    put(wiki, {path: text.replace("8080", secret) for path, text in files.items()})

    assert project.run("check").exit_code == 1
    assert "held" in project.findings("deploy")
    assert "8080" in deploy.body
    assert secret not in deploy.path.read_text()


@pytest.mark.parametrize("wiki", ["folder"], indirect=True)
@pytest.mark.parametrize("kind", TAGS)
def test_a_push_leaves_included_text_and_values_out_of_the_page(kind, wiki, site):
    tag, files = TAGS[kind]
    put(wiki, including(tag) | files)
    source, shown = wiki.raw("docs/a"), page(site, "docs/a.md").text
    line = next(line for line in shown.splitlines() if "8080" in line)
    middle = shown.partition("Ask first.\n\n")[2].partition("Then ship.")[0]
    moved = (f"{middle}Then ship.\n", f"Then ship.\n\n{middle.rstrip()}\n")

    for old, new in [("8080", "9090"), (line, "Always take 8080 here."), (middle, ""), moved]:
        try:
            push(site, "docs/a.md", old, new)
        except Unpushable:
            assert wiki.raw("docs/a") == source
        else:
            assert tag.removeprefix("Use port ").rstrip(".") in wiki.raw("docs/a")
            assert not {"8080", "9090"} & set(wiki.raw("docs/a").replace(".", " ").split())
            put(wiki, {"docs/a.md": source})
    push(site, "docs/a.md", "Then ship", "Then rest")

    assert wiki.raw("docs/a") == source.replace("ship", "rest")


@pytest.mark.parametrize("variable", ["{{ port }}", "{{ page.port }}", "{port}"])
def test_a_push_changes_the_words_around_a_variable_and_never_the_variable(variable, wiki, site):
    top = "---\nport: 8080\n---\n" + ("export const port = 8080;\n" if variable == "{port}" else "")
    source = f"{top}\n# Deploy\n\nUse port {variable} on staging.\n\nThen ship.\n\nThen rest.\n"
    put(wiki, {"a.mdx": source} | (MKDOCS if variable == "{{ port }}" else {}))

    line = "Use port 8080 on staging."
    moved = (f"{line}\n\nThen ship.\n\nThen rest.", f"Then ship.\n\nThen rest.\n\n{line}")

    for old, new in [("8080", "9090"), (line, "Staging listens at 8080, always."), moved]:
        try:
            push(site, "a.mdx", old, new)
        except Unpushable:
            continue
        assert variable in saved(wiki, "a.mdx")
        put(wiki, {"a.mdx": source})
    push(site, "a.mdx", "staging", "production")

    assert saved(wiki, "a.mdx") == source.replace("staging", "production")


def saved(wiki, path):
    return (wiki.bytes_of(path) if wiki.kind == "git" else (wiki.path / path).read_bytes()).decode()
