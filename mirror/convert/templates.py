"""Template tags of site generators (ERB, Liquid, Hugo, MDX). Their text is kept; nothing is run."""

import re
from collections.abc import Callable, Mapping
from html import escape
from typing import NamedTuple

from ...config.yamlread import Value
from .code import edited, fenced, mask
from .header import key_of
from .links import destination
from .tree import ATTRIBUTES, names

_TAG = re.compile(
    r"<%(?P<erb>(?:[^%<]|%(?!>)|<(?!%))*+)%>"
    r"|\{\{[<%](?P<hugo>(?:[^>%{]|[>%](?!\}\})|\{(?!\{))*+)[>%]\}\}"
    r"|\{%(?P<liquid>(?:[^%{]|%(?!\})|\{(?!%))*+)%\}"
    r"|\{\{#include (?P<mdbook>[^{}\n]{1,200}+)\}\}|<!-- ?@include: ?(?P<vitepress>[^\s<>]{1,200}?) ?-->"
    r"|(?<![^\n ])--8<-- \"(?P<snippet>[^\"\n]{1,200}+)\""
    r"|(?<!\$)\{\{(?P<variable>[^{}\n]{1,200}+)\}\}"
    r"|\[!(?i:include) ?\[[^\[\]]*+\]\((?P<include>[^()\n]*+)\)\]"
)
_JSX = re.compile(
    r"(?m)^(?:import (?:[\w*,{} ]|\n(?!\n|import)){0,500}+['\"][^'\"\n]++['\"];?"
    r"|export (?:const|default|function) .*+(?:\n.++)*+)$"
    r"|\{/\*(?:[^*{]|\*(?!/\})|\{(?!/\*))*+\*/\}"
    rf"|<(?P<end>/?)(?P<name>[A-Z](?:[a-z][\w.]*+|\w++(?= ?/>)))(?P<arguments>{ATTRIBUTES})>"
)
_USES_COMPONENTS = re.compile(r"(?m)^(?:import [{A-Z][^\n]{0,200} from ['\"][@./~][^'\"\n]++['\"];?$| {0,8}<TabItem )")
_STRING = re.compile(r"""(?:([\w-]{1,30}+)(?:=|: ?))?(?:"([^"]*+)"|'((?:[^'\\]|\\.)*+)')""")
_CLOSERS = {
    **{name: re.compile(rf"\{{%-? *+end{name} *+-?%\}}") for name in ("comment", "raw", "highlight")},
    **{f"/{name}": re.compile(rf"\{{\{{[<%] *+/ ?{name} *+[>%]\}}\}}") for name in ("comment", "highlight")},
}
_GRAVITIES = ("note", "warning", "caution", "danger", "important", "error", "tip", "info", "success")
_NOTICES = (*_GRAVITIES, "alert", "hint", "callout", "notice", "aside", "admonition")
_TARGETS = ("href", "to", "url", "link")
_LINKS = ("page", "link", "ref", "relref", "post_url", "url", "static")
_SILENT = ("assign", "capture", "toc", "tableofcontents", "tocinline", "br", "content-ref", "tabs")
_LOOKS = names(
    "class classname style width height id icon emoji color size groupid markdown overflow linenumbers fullwidth"
)


class Context(NamedTuple):
    fields: Mapping[str, Value]
    partial: Callable[[str], str | None]
    """The converted text of a partial, by the name that a tag gives it."""


def expand_tags(text: str, context: Context) -> str:
    if not any(opener in text for opener in ("<%", "{{", "{%", "[!", "@include:", "--8<--")):
        return text
    masked = mask(text)
    ended = set(re.findall(r"(?:\{%-? ?end|\{% ?/|\{\{[<%] ?/ ?)([\w-]+)", masked))
    unclosed: set[str] = set()
    edits: list[tuple[int, int, str]] = []
    position = 0
    while match := _TAG.search(masked, position):
        kind = match.lastgroup or ""
        inside = text[match.start(kind) : match.end(kind)].strip("-").strip()
        position = match.end()
        block = ("/" if kind == "hugo" else "") + inside.partition(" ")[0] if kind in ("liquid", "hugo") else ""
        closer = _CLOSERS[block].search(text, position) if block in _CLOSERS and block not in unclosed else None
        if closer:
            new = _verbatim(inside, text[position : closer.start()])
            position = closer.end()
        elif kind == "erb":
            new = _erb(inside, context)
        elif kind == "variable":
            new = _variable(inside, context)
        elif kind in ("include", "mdbook", "vitepress", "snippet"):
            new = _included(inside, context)
        else:
            unclosed.add(block)
            new = _spaced(_shortcode(inside, ended, context), text, position)
        if new is not None:
            edits.append((match.start(), position, new))
    return edited(text, edits)


def uses_components(text: str) -> bool:
    """Whether the text is MDX, as a Docusaurus `.md` file may be."""
    return ("import " in text or "<TabItem " in text) and _USES_COMPONENTS.search(mask(text)) is not None


def expand_components(text: str) -> str:
    """Remove MDX imports, exports and comments, and replace each component with its text."""
    ended = {name.lower() for name in re.findall(r"</([A-Z][\w.]*+)>", text)}
    edits: list[tuple[int, int, str]] = []
    target = ""
    for match in _JSX.finditer(mask(text, indented=False)):
        name = (match["name"] or "").lower()
        arguments = text[match.start("arguments") : match.end("arguments")].rstrip("/ ")
        if name == "link" and match["end"] and target:
            edits.append((*match.span(), f"]({target})"))
            target = ""
        elif not name or match["end"] or name in _SILENT:
            edits.append((*match.span(), ""))
        elif name == "link" and name in ended and (target := _target(_strings(arguments))):
            edits.append((*match.span(), "["))
        else:
            words = _words(match["name"], arguments, wraps=name in ended)
            edits.append((*match.span(), _spaced(words, text, match.end())))
    return edited(text, edits)


def _spaced(words: str, text: str, end: int) -> str:
    """Strip the trailing space of `words`, unless text follows directly at `end`."""
    return words if text[end : end + 1].strip() else words.rstrip(" ")


def _verbatim(opening: str, content: str) -> str:
    name, *arguments = opening.split()
    if name == "highlight":
        return fenced(content.strip("\n"), arguments[0].strip('"') if arguments else "")
    return content.strip("\n") if name == "raw" else ""


def _placeholder(what: str) -> str:
    return f"[{' '.join(what.replace('[', '(').replace(']', ')').split())}]"


def _included(name: str, context: Context) -> str:
    text = context.partial(name)
    return _placeholder(f"not included: {name}") if text is None else text.strip("\n")


def _field(expression: str, context: Context) -> str | None:
    match = re.fullmatch(r"(?:current_page\.data|page|\$?frontmatter|\.Params|\.Page)?\.(\w+)(?: ?\|.*)?", expression)
    value = (
        context.fields.get(key_of(match[1]))
        if match
        else context.fields.get("title")
        if expression == "title"
        else None
    )
    return value if isinstance(value, str) and len(value) <= 300 else None


def _variable(expression: str, context: Context) -> str | None:
    """Return a template variable's value, or None to leave it as written: it may be plain text."""
    if expression.startswith("generator:"):
        return _placeholder(f"generated content, not included: {expression.partition(':')[2]}")
    if expression in ("site.baseurl", "site.url"):
        return ""
    if path := re.fullmatch(r"['\"]([^'\"]+)['\"] ?\| ?(?:relative_|absolute_)?url", expression):
        return path[1]
    return _field(expression, context)


def _strings(arguments: str) -> list[tuple[str, str]]:
    return [(key.lower(), double or single.replace("\\'", "'")) for key, double, single in _STRING.findall(arguments)]


def _erb(code: str, context: Context) -> str:
    if code.startswith("#"):
        return ""
    if code.startswith("%"):
        return f"<{code} %>"
    expression = code.lstrip("= ")
    name = re.split(r"[^\w.]", expression, maxsplit=1)[0]
    strings = [value for _, value in _strings(expression)]
    if (value := _field(expression, context)) is not None:
        return value
    if name in ("partial", "render") and strings:
        return _included(strings[0], context)
    if name == "link_to" and len(strings) > 1:
        return f'<a href="{escape(strings[1])}">{strings[0]}</a>'  # The page may be HTML or Markdown.
    if name == "image_tag" and strings:
        return f'<img alt="{escape(dict(_strings(expression)).get("alt", ""))}" src="{escape(strings[0])}">'
    if name.removesuffix("_text") in _NOTICES and strings:
        return f"**{name.removesuffix('_text').capitalize()}:** {' '.join(strings)}"
    return _placeholder(f"template: {expression}")


def _shortcode(tag: str, ended: set[str], context: Context) -> str:
    if tag.startswith("/*"):  # Hugo's way to show a shortcode.
        return f"`{{{{< {tag.strip('/* ')} >}}}}`"
    name, arguments = [*tag.split(maxsplit=1), "", ""][:2]
    strings = _strings(arguments)
    first = strings[0][1] if strings and arguments[0] in "\"'" else arguments.partition(" ")[0]
    if name in ("if", "elsif", "elif", "else", "unless", "for", "case", "when"):
        return _placeholder(tag)
    if name in ("endif", "endunless", "endfor", "endcase"):
        return _placeholder(f"end {name[3:]}")
    if not name or name.startswith(("/", "#")) or name in _SILENT or (name.startswith("end") and name[3:] in ended):
        return ""
    if name in _LINKS and first:
        first = dict(strings).get("path", first)
        return first if name != "page" or first.startswith(("/", "#")) or "://" in first else "/" + first
    if name == "slack_channel" and first:
        channel = "#" + first.lstrip("#")
        return f"{strings[1][1]} ({channel})" if len(strings) > 1 else channel
    if name == "param" and (value := _field(f".{first}", context)):
        return value
    if name in ("include", "include_relative", "render", "readfile"):
        text = _included(first if "=" not in first or not strings else strings[0][1], context)
        return " ".join([text, *(value for key, value in strings if key and key not in (*_LOOKS, "file"))])
    if name.startswith(("image", "figure", "img")) and strings:
        named = dict(strings)
        words = [value for key, value in strings[1:] if key not in (*_LOOKS, "src", "link")]
        return f"![{' '.join(words)}]({named.get('src', strings[0][1])})"
    return _words(name, arguments, wraps=name.lower() in ended)


def _target(strings: list[tuple[str, str]]) -> str:
    return next((destination(value) or "" for key, value in strings if key in _TARGETS), "")


def _words(name: str, arguments: str, *, wraps: bool) -> str:
    strings = _strings(arguments)
    named, target = dict(strings), _target(strings)
    unshown = {*_LOOKS, *_TARGETS, *(["value"] if "label" in named else [])}
    shown = list(dict.fromkeys(value for key, value in strings if key not in unshown)) if strings else [arguments]
    if name.lower() in _NOTICES:
        label = next((value for value in (*named.values(), *shown) if value.lower() in _GRAVITIES), name).capitalize()
        words = " ".join(value for value in shown if value.capitalize() != label)
        return f"**{label}:** {_linked(words, target)}".rstrip() + " "
    words = " ".join(shown).strip()
    if wraps:
        return f"**{_linked(words, target)}** " if words or target else ""
    if named.get("text"):  # It stands in a sentence, as a glossary's term does.
        return _linked(named["text"], target)
    if target:
        return f"{_placeholder(f'{name}: {words}' if words else name)}({target})"
    return _placeholder(f"{name}: {words}" if words else f"not included: {name}")


def _linked(words: str, target: str) -> str:
    return f"{_placeholder(words or target)}({target})" if target else words
