"""MDX, as Docusaurus and others use it: imports, constants and components. Their text is kept; nothing is run."""

import posixpath
import re

from .code import edited, mask
from .includes import Include, Scope, options, within
from .links import is_page
from .templates import SILENT, spaced, strings_in, target_in, words_of
from .tree import ATTRIBUTES

_TAG = rf"<(?P<end>/?)(?P<name>[A-Z][\w.]*+)(?P<arguments>{ATTRIBUTES})>"
_JSX = re.compile(
    r"(?m)^(?: *+import (?:[\w*,{} ]|\n(?!\n| *+import)){0,500}+['\"][^'\"\n]++['\"];?"
    r"|export (?:const|let|default|function) .*+(?:\n.++)*+|<head>\n(?:.*+\n){0,100}?</head>) *+$"
    r"|\{/\*(?:[^*{]|\*(?!/\})|\{(?!/\*))*+\*/\}"
    rf"|<CodeBlock(?P<block>{ATTRIBUTES})>\s*+\{{(?P<code>\w++)\}}\s*+</CodeBlock>"
    rf"|{_TAG}|(?<![\\$={{])\{{ ?(?P<value>[A-Za-z_][\w.]*+) ?\}}"
)
_USES_COMPONENTS = re.compile(r"(?m)^(?:import [{A-Z][^\n]{0,200} from ['\"][@./~!][^'\"\n]++['\"];?$| {0,8}<TabItem )")
_IMPORT = re.compile(r"(?m)^ *+import (?:(\w++),? *+)?(?:\{([\w\s,]{0,500}+)\} *+)?from ['\"]([^'\"\n]++)['\"]")
_CONSTANT = re.compile(r"""(?m)^export (?:const|let) (\w++) ?= ?(?:(?:(["'])([^"'\n]*+)\2|(-?[\d.]++));? *+$)?""")
_WRAPPED = re.compile(r"(?m)^(`{3,}+)mdx-code-block *+\n((?:(?!\1).*+\n)*+)\1 *+$")


def uses_components(text: str) -> bool:
    """Return whether the text is MDX, although its name does not say so."""
    return ("import " in text or "<TabItem " in text) and _USES_COMPONENTS.search(mask(text)) is not None


def expand_components(text: str, scope: Scope) -> str:
    """Remove imports, exports and comments, and replace each component and constant with its text."""
    text = _WRAPPED.sub(lambda block: block[2].rstrip("\n"), text)
    ended = set(re.findall(r"</([A-Z][\w.]*+)>", text))
    text = _unindented(text, ended)
    masked = mask(text, indented=False)
    imports = {match[1]: match[3] for match in _IMPORT.finditer(masked) if match[1]}
    if scope.marker and re.search(r"<[A-Z]", masked):
        imports = _site_wide_imports(scope) | imports
    constants = {match[1]: match[3] or match[4] for match in _CONSTANT.finditer(masked)}
    named = {name for match in _IMPORT.finditer(masked) for name in re.findall(r"\w+", match[2] or "")}
    declared = {"props", "frontMatter", *imports, *constants, *named}
    values = {key: value for key, value in constants.items() if value}
    edits: list[tuple[int, int, str]] = []
    target = ""
    for match in _JSX.finditer(masked):
        name = match["name"] or ""
        arguments = text[match.start("arguments") : match.end("arguments")]
        is_empty, arguments = arguments.endswith("/"), arguments.rstrip("/ ")
        if expression := match["value"]:
            if expression.partition(".")[0] not in declared:
                continue
            new = scope.variable(expression, dict(values), {"frontMatter": scope.fields})
        elif match["code"]:
            module = imports.get(match["code"], match["code"])
            new = scope.insert(_imported(module, scope)._replace(language=options(match["block"]).get("language", "")))
        elif name and not is_empty and name not in ended:
            continue  # MDX closes every component, so this is text, such as `Result<Order>`.
        elif name == "Link" and match["end"] and target:
            new, target = f"]({target})", ""
        elif not name or match["end"] or name.lower() in SILENT:
            new = ""
        elif is_page(imports.get(name, "")):
            new = scope.insert(_with_props(_imported(imports[name], scope), options(arguments)))
        elif name == "Link" and not is_empty and (target := target_in(strings_in(arguments))):
            new = "["
        else:
            new = spaced(words_of(name, arguments, wraps=not is_empty), text, match.end())
        edits.append((*match.span(), new))
    return edited(text, edits)


def _site_wide_imports(scope: Scope) -> dict[str, str]:
    """Return the pages that Docusaurus lets every page use as components, without an import."""
    paths = within([scope.top], *(f"src/theme/MDXComponents.{ending}" for ending in ("js", "jsx", "tsx")))
    source = next(filter(None, map(scope.read, paths)), "")
    found = {match[1]: match[3] for match in _IMPORT.finditer(source) if match[1] and is_page(match[3])}
    return {name: f"@site/src/theme/{module}" if module[0] == "." else module for name, module in found.items()}


def _imported(module: str, scope: Scope) -> Include:
    name = module.rpartition("!")[2].partition("?")[0].replace("\\", "")  # A formatter writes `\_file.md`.
    alias, _, below = name.partition("/")
    if alias in (".", ".."):
        paths = within([scope.folder], name)
    elif alias == "@site" and scope.marker:
        paths = within([scope.top], below)
    else:
        paths = within(scope.upwards, below, posixpath.join("src", below)) if alias in ("@site", "@", "~", "") else []
    return Include(name, paths, own_links=True)


def _with_props(include: Include, props: dict[str, str]) -> Include:
    literals = {key: value.strip("{}") for key, value in props.items() if not re.match(r"\{\D", value)}

    def filled(text: str) -> str:
        return re.sub(r"\{ ?props\.(\w+) ?\}", lambda use: literals.get(use[1].lower(), use[0]), text)

    return include._replace(pick=filled) if props else include


def _unindented(text: str, ended: set[str]) -> str:
    """Remove the indent of components' content, which is code in Markdown but means nothing in MDX."""
    if not ended:
        return text
    lines, shapes = text.split("\n"), mask(text, indented=False).split("\n")
    unclosed: list[tuple[str, int]] = []  # Each component's name, and how much of its content's indent goes.
    margin, opened = 0, ""
    for number, (line, shape) in enumerate(zip(lines, shapes, strict=True)):
        indent = len(line) - len(line.lstrip(" \t"))
        if not line.strip():
            continue
        if opened and not re.match(r"\s*+(?:[\w-]++=|/?>\s*+$)", shape):
            unclosed.append((opened, max(indent - margin, 0)))
            opened = ""
        closers = re.findall(r"</([A-Z][\w.]*+)>", shape)
        cut = unclosed[-1][1] if unclosed else 0
        if unclosed and unclosed[-1][0] in closers and f"<{unclosed[-1][0]}" not in shape:
            unclosed.pop()
        lines[number] = line[min(cut, indent) :]
        tag = re.match(r"\s*+<([A-Z][\w.]*+)", shape)
        if tag and tag[1] in ended and tag[1] not in closers and not shape.rstrip().endswith("/>"):
            opened, margin = tag[1], max(indent - cut, 0)
    return "\n".join(lines)
