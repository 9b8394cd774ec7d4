"""Template tags of site generators (ERB, Liquid, Hugo, GitBook). Their text is kept; nothing is run."""

import re
from collections.abc import Callable, Mapping
from html import escape
from typing import NamedTuple

from ...config.yamlread import Value
from .code import edited, fenced, mask
from .gaps import placeholder
from .header import key_of
from .links import destination
from .tree import names

_TAG = re.compile(
    r"<%(?P<erb>(?:[^%<]|%(?!>)|<(?!%))*+)%>"
    r"|\{\{[<%](?P<hugo>(?:[^>%{]|[>%](?!\}\})|\{(?!\{))*+)[>%]\}\}"
    r"|\{%(?P<liquid>(?:[^%{]|%(?!\})|\{(?!%))*+)%\}"
    r"|(?<!\$)\{\{(?P<variable>[^{}\n]{1,200}+)\}\}"
)
_STRING = re.compile(
    r"""(?:([\w-]{1,30}+)(?:=|: ?))?(?:"([^"]*+)"|'((?:[^'\\]|\\.)*+)'"""
    r"|(?<==)\{?((?!true|false)[\w./-]++|`[^`]*+`))"
)
_CLOSERS = {
    **{name: re.compile(rf"\{{%-? *+end{name} *+-?%\}}") for name in ("comment", "raw", "highlight")},
    **{f"/{name}": re.compile(rf"\{{\{{[<%] *+/ ?{name} *+[>%]\}}\}}") for name in ("comment", "highlight")},
}
_GRAVITIES = ("note", "warning", "caution", "danger", "important", "error", "tip", "info", "success")
_NOTICES = (*_GRAVITIES, "alert", "hint", "callout", "notice", "aside", "admonition")
_TARGETS = ("href", "to", "url", "link")
_LINKS = ("page", "link", "ref", "relref", "post_url", "url", "static")
SILENT = ("assign", "capture", "toc", "tableofcontents", "tocinline", "br", "content-ref", "tabs")
_LOOKS = names(
    "class classname style width height id icon emoji color size groupid markdown overflow linenumbers fullwidth"
)


class Context(NamedTuple):
    fields: Mapping[str, Value]
    partial: Callable[[str], str]
    """Returns what stands for a partial, by the name that a tag gives it."""
    directive: Callable[[str], object]
    """Is told of each header field whose value is inserted."""


def expand_tags(text: str, context: Context) -> str:
    if not any(opener in text for opener in ("<%", "{{", "{%")):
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
        else:
            unclosed.add(block)
            new = spaced(_shortcode(inside, ended, context), text, position)
        if new is not None:
            edits.append((match.start(), position, new))
    return edited(text, edits)


def spaced(words: str, text: str, end: int) -> str:
    """Strip the trailing space of `words`, unless text follows directly at `end`."""
    return words if text[end : end + 1].strip() else words.rstrip(" ")


def _verbatim(opening: str, content: str) -> str:
    name, *arguments = opening.split()
    if name == "highlight":
        return fenced(content.strip("\n"), arguments[0].strip('"') if arguments else "")
    return content.strip("\n") if name == "raw" else ""


def _bracketed(what: str) -> str:
    return f"[{' '.join(what.replace('[', '(').replace(']', ')').split())}]"


def _field(expression: str, context: Context) -> str | None:
    match = re.fullmatch(r"(?:current_page\.data|page|\$?frontmatter|\.Params|\.Page)?\.(\w+)(?: ?\|.*)?", expression)
    if not match and expression != "title":
        return None
    value = context.fields.get(key_of(match[1]) if match else "title")
    if not isinstance(value, str) or len(value) > 300:
        return None
    context.directive(expression)
    return value


def _variable(expression: str, context: Context) -> str | None:
    """Return a template variable's value, or None to leave it as written: it may be plain text."""
    if expression.startswith("generator:"):
        return placeholder(f"generated content ({expression.partition(':')[2]})")
    if expression in ("site.baseurl", "site.url"):
        return ""
    if path := re.fullmatch(r"['\"]([^'\"]+)['\"] ?\| ?(?:relative_|absolute_)?url", expression):
        return path[1]
    return _field(expression, context)


def strings_in(arguments: str) -> list[tuple[str, str]]:
    found = _STRING.findall(arguments)
    return [
        (key.lower(), double or bare.strip("`") or single.replace("\\'", "'")) for key, double, single, bare in found
    ]


def _erb(code: str, context: Context) -> str:
    if code.startswith("#"):
        return ""
    if code.startswith("%"):
        return f"<{code} %>"
    expression = code.lstrip("= ")
    name = re.split(r"[^\w.]", expression, maxsplit=1)[0]
    strings = [value for _, value in strings_in(expression)]
    if (value := _field(expression, context)) is not None:
        return value
    if name in ("partial", "render") and strings:
        return context.partial(strings[0])
    if name == "link_to" and len(strings) > 1:
        return f'<a href="{escape(strings[1])}">{strings[0]}</a>'  # The page may be HTML or Markdown.
    if name == "image_tag" and strings:
        return f'<img alt="{escape(dict(strings_in(expression)).get("alt", ""))}" src="{escape(strings[0])}">'
    if name.removesuffix("_text") in _NOTICES and strings:
        return f"**{name.removesuffix('_text').capitalize()}:** {' '.join(strings)}"
    return placeholder(f"the template code {expression}")


def _shortcode(tag: str, ended: set[str], context: Context) -> str:
    if tag.startswith("/*"):  # Hugo's way to show a shortcode.
        return f"`{{{{< {tag.strip('/* ')} >}}}}`"
    name, arguments = [*tag.split(maxsplit=1), "", ""][:2]
    strings = strings_in(arguments)
    first = strings[0][1] if strings and arguments[0] in "\"'" else arguments.partition(" ")[0]
    if name in ("if", "elsif", "elif", "else", "unless", "case", "when"):
        return _bracketed(tag)
    if name == "for":
        return placeholder(f"the items of {tag}")
    if name in ("endif", "endunless", "endfor", "endcase"):
        return _bracketed(f"end {name[3:]}")
    if not name or name.startswith(("/", "#")) or name in SILENT or (name.startswith("end") and name[3:] in ended):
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
        text = context.partial(first if "=" not in first or not strings else strings[0][1])
        return " ".join([text, *(value for key, value in strings if key and key not in (*_LOOKS, "file"))])
    if name.startswith(("image", "figure", "img")) and strings:
        named = dict(strings)
        words = [value for key, value in strings[1:] if key not in (*_LOOKS, "src", "link")]
        return f"![{' '.join(words)}]({named.get('src', strings[0][1])})"
    is_generated = tag.endswith("/") or name.startswith(("openapi", "swagger", "embed", "file"))
    return words_of(name, arguments.rstrip("/ "), wraps=name.lower() in ended and not is_generated)


def target_in(strings: list[tuple[str, str]], *, media: bool = False) -> str:
    return next((destination(value, image=media) or "" for key, value in strings if key in _TARGETS), "")


def words_of(name: str, arguments: str, *, wraps: bool) -> str:
    strings = strings_in(arguments)
    named, target = dict(strings), target_in(strings, media=name in ("embed", "file"))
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
    return placeholder(f"{name}: {words}" if words else name, target)


def _linked(words: str, target: str) -> str:
    return f"{_bracketed(words or target)}({target})" if target else words
