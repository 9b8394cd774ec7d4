"""The includes, variables and comments of each site generator, as rules. Nothing is run."""

import posixpath
import re
from functools import partial
from urllib.parse import quote, unquote

from ...config.fences import Fence, opening
from ...config.yamlread import Value
from . import excerpts
from .gaps import placeholder
from .includes import Found, Include, Rule, Scope, lookup, options, within
from .links import MEDIA, is_page

_LIQUID = r"(?P<options>(?:[^%{]|%(?!\})|\{(?!%))*+)%\}"
_RAW = r"(?s:\{%-? *+raw *+-?%\}.*?(?:endraw|\Z))"
_VARIABLE = _RAW + r"|(?<!\$)\{\{-? *+(?P<name>[A-Za-z_][\w.-]{0,100}+) *+(?P<filter>\|[^{}\n]{0,200}+)?\}\}"
_PROSE_DIRECTIVE = re.compile(
    r"\{(?:note|warning|tip|hint|important|caution|danger|error|attention|admonition|seealso|versionadded"
    r"|versionchanged|deprecated|dropdown|toggle|only|div|container|margin|sidebar|topic|glossary|list-table|table"
    r"|figure|tabs?|group-tab|tab-set|tab-item|card|grid[\w-]*+|include|literalinclude)\}"
)


def partial_paths(name: str, folders: list[str]) -> list[str]:
    """Return where Middleman, Jekyll and Eleventy look for a partial. Outside a known site, only pages qualify."""
    folder, file = posixpath.split(name.lstrip("/~"))
    endings = (".html.md.erb", ".md.erb", ".md", ".html.erb", ".erb")
    spellings = [f"{folder}/{file}", f"_includes/{folder}/{file}"] if "." in file else []
    paths = within(folders, *(spellings or (f"{folder}/_{file}{ending}" for ending in endings)))
    return list(filter(is_partial, paths))


def is_partial(path: str) -> bool:
    return is_page(path) or path.endswith((".erb", ".html", ".liquid"))


def _any_partial(found: Found, scope: Scope, *, own_links: bool = False) -> Include:
    name = found.group("name").strip()
    return Include(name, partial_paths(name, scope.upwards), own_links=own_links)


def _extension(name: str) -> str:
    return re.sub(r"\W", "", posixpath.splitext(name)[1])


def _dropped(found: Found, scope: Scope, *, leaving: str = "") -> str:
    scope.site.directive(found.match[0])
    return leaving


# MkDocs


def _configured(scope: Scope, setting: str, default: str) -> list[str]:
    value = lookup(scope.settings(scope.marker), setting) or default
    folders = [folder for folder in (value if isinstance(value, list) else [value]) if isinstance(folder, str)]
    return [posixpath.join(scope.top, folder.replace("$config_dir", ".")) for folder in folders]


def _snippet(written: str, scope: Scope) -> Include:
    folders = _configured(scope, "markdown_extensions.pymdownx.snippets.base_path", ".")
    name, _, part = written.strip().partition(":")
    return Include(written, [] if "://" in written else within(folders, name), partial(excerpts.snippet, part=part))


def _snippet_line(found: Found, scope: Scope) -> Include:
    return _snippet(found.group("name"), scope)


def _api_reference(found: Found, scope: Scope) -> str:
    return _dropped(found, scope, leaving=placeholder(f"the API of {found.group('name')}"))


def _snippet_block(found: Found, scope: Scope) -> str:
    names = [name.strip() for name in found.group("names").split("\n") if name.strip()[:1] not in ("", ";")]
    tokens = [scope.insert(_snippet(name, scope)._replace(verbatim=found.in_code)) for name in names]
    return "\n".join(found.group("margin") + token for token in tokens)


def _mkdocs_include(found: Found, scope: Scope) -> Include:
    name, given = found.group("name"), options(found.group("options"))
    folders = [*_configured(scope, "plugins.macros.include_dir", ""), *_configured(scope, "docs_dir", "docs")]
    start, end = (given.get(key, "").replace("\\n", "\n") for key in ("start", "end"))
    return Include(
        name,
        within([scope.folder] if name.startswith(".") else [*reversed(folders), scope.folder], name),
        partial(excerpts.between, start=start, end=end) if start or end else None,
        own_links=bool(found.group("markdown")) and given.get("rewrite-relative-urls") != "false",
    )


def _markdown_include(found: Found, scope: Scope) -> Include:
    name, ranges = found.group("name").strip(), found.group("lines")
    folders = [
        *_configured(scope, "markdown_extensions.markdown_include.include.base_path", "."),
        *_configured(scope, "docs_dir", "docs"),
        scope.folder,
    ]
    return Include(name, within(folders, name), partial(excerpts.lines, ranges=ranges) if ranges else None)


def _has_macros(scope: Scope) -> bool:
    """Without such a plugin, the reader sees the braces too. Settings that cannot be read may name one."""
    settings = scope.settings(scope.marker)
    return settings is None or bool(re.search(r"'(?:macros|markdownextradata)'", str(settings.get("plugins"))))


def _macro_call(found: Found, scope: Scope) -> str | None:
    call = found.group("call")
    return _dropped(found, scope, leaving=placeholder(f"the macro {call}")) if call and _has_macros(scope) else None


def _macro(found: Found, scope: Scope) -> str | None:
    if not (name := found.group("name")) or not _has_macros(scope):
        return None
    settings = scope.settings(scope.marker)
    extra = lookup(settings, "extra")
    built_in: dict[str, Value] = {"config": dict(settings or {}), "extra": extra or {}, "page": {"meta": scope.fields}}
    tables = scope.fields, extra, built_in
    if found.group("filter"):
        return None if found.in_code else scope.variable(f"{name} {found.group('filter')}")
    is_known = any(isinstance(lookup(table, name), str) for table in tables)
    return scope.variable(name, *tables) if is_known or not found.in_code else None


# Hugo


def _hugo_include(found: Found, scope: Scope) -> Include | None:
    """Each site writes these shortcodes itself, so the usual places are tried."""
    given, first = (
        options(found.group("options")),
        re.match(r"""\s*+["'`]?([^\s"'`=]++)(?!=)""", found.group("options")),
    )
    name = first[1] if first else given.get("file") or given.get("path") or given.get("src")
    if not name:
        return None
    above = scope.upwards[name.startswith("/") and len(scope.upwards) > 1 :]
    folders = [posixpath.join(folder, below) for below in ("", "includes", "assets", "examples") for folder in above]
    is_text = is_page(name) or _extension(name) in ("", "html")
    language = given.get("lang") or given.get("language") or _extension(name)
    return Include(
        name,
        within(folders, *([name] if _extension(name) else [f"{name}.md", f"{name}/index.md"])),
        language=None if is_text and given.get("code") != "true" else language,
    )


def _hugo_param(found: Found, scope: Scope) -> str:
    defaults = scope.settings(posixpath.join(scope.marker, "_default/params.toml")) if "." not in scope.marker else None
    params = defaults or lookup(scope.settings(scope.marker), "params")
    return scope.variable(found.group("name"), scope.fields, lookup(scope.fields, "params"), params)


def _plain_shortcode(found: Found, scope: Scope) -> Include | None:
    """A shortcode whose template holds no code is an include."""
    name = found.group("name")
    paths = within([f"{scope.top or '.'}/layouts/{each}shortcodes" for each in ("", "_")], f"{name}.md", f"{name}.html")
    path = next((path for path in paths if (text := scope.read(path)) and "{{" not in text), None)
    return Include(name, [path]) if path else None


# GitBook, Obsidian, Azure DevOps and Jekyll


def _gitbook_include(found: Found, scope: Scope) -> Include:
    name = unquote(found.group("name"))
    if "://" in name:
        return Include("reusable content", [], url=quote(name, safe=":/~"))
    return Include(name, within([scope.top if name.startswith("/") else scope.folder], name), own_links=True)


def _gitbook_variable(found: Found, scope: Scope) -> str:
    space = next(filter(None, map(scope.settings, within(scope.upwards, ".gitbook/vars.yaml"))), None) or {}
    return scope.variable(found.group("name").strip(), {"space": {"vars": dict(space)}, "page": scope.fields})


def _embed(found: Found, scope: Scope) -> Include | None:
    target = found.group("name").rstrip("\\ ")
    name, _, anchor = target.partition("#")
    if MEDIA.search(name) or not (path := scope.site.page_named(name) if name else scope.path):
        return None
    pick = partial(excerpts.note_part, anchor=anchor) if anchor else None
    return Include(f"embedded page {target}", [path], pick, url=quote(name))


def _query_result(found: Found, _: Scope) -> str:
    return placeholder(f"the result of this {found.group('name')} block") + "\n"


def _spaced_heading(found: Found, _: Scope) -> str:
    return found.match[0] + " "


def _jekyll_variable(found: Found, scope: Scope) -> str | None:
    name = found.group("name")
    if not name.startswith("site.") or name in ("site.url", "site.baseurl") or found.group("filter"):
        return None
    return scope.variable(name, {"site": dict(scope.settings(scope.marker) or {})})


# MyST


def _with_colon_fences(found: Found, _: Scope) -> str:
    """Respell the directives that hold Markdown with colons, as MyST allows, so that they do not read as code."""
    lines = found.match[0].split("\n")
    unclosed: list[tuple[Fence, bool]] = []
    for number, line in enumerate(lines):
        if unclosed and unclosed[-1][0].is_closed_by(line):
            fence, is_prose = unclosed.pop()
        elif (not unclosed or unclosed[-1][1]) and (fence := opening(line)):
            is_prose = _PROSE_DIRECTIVE.match(line[len(fence.prefix + fence.marks) :].lstrip()) is not None
            unclosed.append((fence, is_prose))
        else:
            continue
        if is_prose:
            lines[number] = re.sub(r"`++|~++", lambda marks: ":" * len(marks[0]), line, count=1)
    return "\n".join(lines)


def _myst_include(found: Found, scope: Scope) -> Include:
    name, is_literal = found.group("name").strip(), bool(found.group("literal"))
    given = {key: value.strip() for key, value in re.findall(r"(?m)^[ \t]*+:?([\w-]++):(.*+)", found.group("options"))}
    given = {key: value[1:-1] if re.fullmatch(r"([\"']).*\1", value) else value for key, value in given.items()}

    def pick(whole: str) -> str | None:
        first, last = (re.fullmatch(r"-?[0-9]{1,9}", given.get(key, "")) for key in ("start-line", "end-line"))
        text = "\n".join(whole.splitlines()[int(first[0]) if first else None : int(last[0]) if last else None])
        if at := given.get("start-at"):
            text = text[text.rfind("\n", 0, text.index(at)) + 1 :] if at in text else None
        if text and (at := given.get("end-at")):
            text = text[: f"{text}\n".index("\n", text.index(at))] if at in text else None
        text = excerpts.between(text, given.get("start-after", ""), given.get("end-before", ""), whole_lines=is_literal)
        return excerpts.lines(excerpts.definition(text, given.get("pyobject", "")), given.get("lines", ""))

    is_code = is_literal or "literal" in given or "code" in given
    return Include(
        name,
        within([scope.top if name.startswith("/") else scope.folder], name),
        pick if re.search(r"start-|end-|lines|pyobject", " ".join(given)) else None,
        (given.get("language") or given.get("code") or _extension(name)) if is_code else None,
        own_links="relative-docs" in given or "relative-images" in given,
    )


def _substitution(found: Found, scope: Scope) -> str | None:
    if not (name := found.group("name")):
        return None
    files = re.findall(r"[\w./]{0,80}substitutions\.ya?ml", scope.read(scope.marker) or "")[:1]
    settings = scope.settings(scope.marker if scope.marker.endswith(".py") else f"{scope.top or '.'}/_config.yml")
    return scope.variable(
        f"{name} {found.group('filter')}".strip(),
        lookup(scope.fields, "myst.substitutions") or lookup(scope.fields, "substitutions"),
        lookup(settings, "myst_substitutions") or lookup(settings, "parse.myst_substitutions"),
        *map(scope.settings, within([scope.top], *files)),
    )


# DocFX


def _docfx_paths(name: str, scope: Scope) -> list[str]:
    name = unquote(name).replace("\\", "/")
    return within([scope.top if name.startswith(("~", "/")) else scope.folder], name.lstrip("~"))


def _docfx_include(found: Found, scope: Scope) -> Include:
    return Include(found.group("name"), _docfx_paths(found.group("name"), scope), own_links=True)


def _docfx_code(found: Found, scope: Scope) -> Include:
    given = options(found.group("options") or found.group("query"))
    name, anchor = found.group("name") or given.get("source", ""), found.group("anchor")
    ranges = anchor.replace("L", "") if re.fullmatch(r"L\d+(?:-L\d*)?", anchor) else given.get("range", "")
    part = given.get("name") or given.get("id") or ("" if ranges else anchor)
    return Include(
        f"{name}#{part}" if part else name,
        _docfx_paths(name, scope),
        partial(excerpts.region, name=part) if part else partial(excerpts.lines, ranges=ranges),
        found.group("language") or given.get("language") or _extension(name),
    )


_INCLUDE = r"\[!(?i:include) ?\[[^\[\]]*+\]\( ?(?P<name>[^()\n\"]*?)(?: \"[^\"\n]*+\")? ?\) ?\]"

RULES: dict[str, tuple[Rule, ...]] = {
    "mkdocs": (
        Rule(
            r"(?m)^(?P<margin>[ \t]*+)-++8<-++[ \t]*+\n"
            r"(?P<names>(?:(?![ \t]*+-++8<-).*+\n){1,100}+)[ \t]*+-++8<-++[ \t]*+$",
            _snippet_block,
            in_code=True,
        ),
        Rule(
            r"(?m)(?<![^\n \t])-++8<-++[ \t]++([\"'])(?P<name>[^\"'\n]{1,300}+)\1[ \t]*+$",
            _snippet_line,
            in_code=True,
        ),
        Rule(
            r"\{%-?\s*+include(?P<markdown>-markdown)?\s++[\"'](?P<name>[^\"'\n]{1,300}+)[\"']" + _LIQUID,
            _mkdocs_include,
            in_code=True,
        ),
        Rule(
            r"\{!>? *+(?P<name>[\w./ -]{1,300}+)!(?: ?lines=(?P<lines>[\d ,-]++))?\}", _markdown_include, in_code=True
        ),
        Rule(_VARIABLE, _macro, in_code=True),
        Rule(_RAW + r"|(?<!\$)\{\{ *+(?P<call>[\w.]{1,100}+\([^{}]{0,500}+)\}\}", _macro_call),
        Rule(
            r"(?m)^::: (?P<name>\w++(?:\.\w++)++)[ \t]*+$(?:\n[ \t]++\S.*+)*+",
            _api_reference,
        ),
    ),
    "hugo": (
        Rule(
            r"\{\{[<%] *+(?:include(?:[-_](?:code|file|md))?|read[-_]?file|code_sample|codenew)"
            r"(?P<options> [^{}\n]{1,500}?)/?[>%]\}\}",
            _hugo_include,
            in_code=True,
        ),
        Rule(r"\{\{[<%] *+param \"?(?P<name>[\w.-]++)\"? *+[>%]\}\}", _hugo_param, in_code=True),
        Rule(r"\{\{[<%] *+(?P<name>\w[\w/-]{0,80}+) *+[>%]\}\}", _plain_shortcode),
    ),
    "gitbook": (
        Rule(r"\{% *+include [\"'](?P<name>[^\"'\n]{1,300}+)[\"'] *+%\}", _gitbook_include),
        Rule(r"<code class=\"expression\">(?P<name>[^<>\n]{1,300}+)</code>", _gitbook_variable),
    ),
    "obsidian": (
        Rule(r"%%(?:[^%]|%(?!%))*+%%", _dropped),
        Rule(
            r"(?m)^(?=```(?P<name>dataview(?:js)?|query|base|tasks)$)",
            _query_result,
            in_code=True,
        ),
    ),
    "myst": (
        Rule(r"(?s)\A.*?[`~]{3} ?\{.*+", _with_colon_fences, in_code=True),
        Rule(r"(?m)^%(?!%).*+", _dropped),
        Rule(
            r"(?m)(?<!:):{3,}+ ?\{(?P<literal>literal)?include\}(?P<name>.{1,300}+)\n"
            r"(?P<options>(?:(?![ \t>]*+:::).*+\n){0,20}+)[ \t>]*+:{3,}+[ \t]*+$",
            _myst_include,
        ),
        Rule(_VARIABLE, _substitution),
    ),
    "docfx": (
        Rule(_INCLUDE, _docfx_include),
        Rule(
            r"\[!(?i:code)(?:-(?P<language>[\w#+-]++))? ?\[[^\[\]]*+\]\((?P<name>[^()?#\n\"]++)"
            r"(?:\?(?P<query>[^()#\n\"]*+))?(?:#(?P<anchor>[^()?\s]*+))?[^()\n]*+\) ?\]"
            r"|:::code (?P<options>.{1,1000}?):::",
            _docfx_code,
        ),
    ),
    "jekyll": (Rule(_VARIABLE, _jekyll_variable, in_code=True),),
    "azure": (Rule(r"(?m)^#{1,6}+(?=[^\s\d#])", _spaced_heading),),
}
"""By dialect. Docusaurus is MDX, which `mdx` converts."""

ANYWHERE = (
    Rule(
        r"(?m)^%%[ \t]*+\n(?:(?!%%[ \t]*+$).*+\n)*+%%[ \t]*+$",
        partial(_dropped, leaving=placeholder("a block between two lines of percent signs")),
    ),
    Rule(r"\{\{#include (?P<name>[^{}\n]{1,200}+)\}\}", _any_partial),
    Rule(r"<!-- ?@include: ?(?P<name>[^\s<>]{1,200}?) ?-->", _any_partial),
    Rule(r"(?<![^\n ])--8<-- \"(?P<name>[^\"\n]{1,200}+)\"", _any_partial),
    Rule(_INCLUDE, partial(_any_partial, own_links=True)),
    Rule(r"!\[\[(?P<name>[^\[\]|\n]{1,300}+)(?:\|[^\[\]\n]{0,300}+)?\]\]", _embed),  # Git often ignores `.obsidian`.
)
"""For any page, after its dialect's own rules."""
