"""Notion's blocks and rich text, and its tagged Markdown in both directions. Shares no code with the product."""

import re
from itertools import groupby

from markdown_it import MarkdownIt

STYLE = dict.fromkeys(("bold", "italic", "strikethrough", "underline", "code"), False) | {"color": "default"}
SIGNS = {"bold": "**", "italic": "*", "strikethrough": "~~"}
PREFIXES = {"to_do": "- [ ] ", "bulleted_list_item": "- ", "numbered_list_item": "1. ", "quote": "> "}
PREFIXES |= {f"heading_{level}": "#" * level + " " for level in range(1, 5)} | {"paragraph": ""}
TAGS = {"toggle": "details", "callout": "callout", "column_list": "columns", "column": "column", "table": "table"}
TAGS |= {"table_row": "tr", "synced_block": "synced_block"}
LANGUAGES = {"bash", "shell", "python", "json", "yaml", "javascript", "sql", "plain text"}
GUESSED = (
    r"\\.|`[^`]+`|<[^<>]+>|\[(?:[^\]\\]|\\.)*\]\([^)]*\)|(?<!\w)(?P<marks>__?)(?P<words>[^\s_].*?)(?<=\S)(?P=marks)(?!\w)"
    r"|(?P<address>https?://[\w./-]*\w|\b[a-z]+\.(?:com|org|io|py|md|sh)\b(?!\.?\w))"
)
"""What Notion reads as emphasis or a link although its export does not escape it, after what it leaves alone."""
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def text(content, link=None, **style):
    body = {"content": content, "link": link and {"url": link}}
    return {"type": "text", "text": body, "plain_text": content, "href": link, "annotations": STYLE | style}


def mention(kind, shown, **target):
    body = {"type": kind, kind: target}
    return {"type": "mention", "mention": body, "plain_text": shown, "href": None, "annotations": STYLE}


def rich(*parts):
    """Notion cuts text into pieces of 2,000 characters."""
    pieces = [[text(p[at : at + 2000]) for at in range(0, len(p), 2000)] if isinstance(p, str) else [p] for p in parts]
    return [item for each in pieces for item in each]


def block(kind, *parts, children=(), **body):
    if kind in (*PREFIXES, "toggle", "callout"):
        body = {"rich_text": rich(*parts), "color": "default"} | body
    extra = {"paragraph": {"icon": None}, "callout": {"icon": None}, "to_do": {"checked": False}}
    extra |= {"code": {"rich_text": rich(*parts), "caption": [], "language": "plain text"}}
    extra |= {"synced_block": {"synced_from": None}}
    defaults = {"is_toggleable": bool(children)} if kind.startswith("heading") else extra.get(kind, {})
    return {"type": kind, kind: defaults | body, "children": list(children)}


def table(*rows, header=True):
    cells = [block("table_row", cells=[cell if isinstance(cell, list) else rich(cell) for cell in row]) for row in rows]
    return block("table", children=cells, has_column_header=header, has_row_header=False, table_width=len(rows[0]))


def hosted(kind, name, caption=""):
    file = {"url": f"https://files.example.org/space/{name}", "expiry_time": "2026-03-02T11:00:00.000Z"}
    return block(kind, type="file", file=file, caption=rich(caption), **({"name": name} if kind == "file" else {}))


def plain(items):
    return "".join(item["plain_text"] for item in items)


def link_to(identifier):
    return f"https://www.notion.so/{identifier.replace('-', '')}"


def inline_markup(items):
    parts = []
    for (style, href, kind), same in groupby(items, lambda item: (item["annotations"], item["href"], item["type"])):
        same = list(same)
        if kind == "mention":
            part = "".join(_mention_markup(item["mention"]) for item in same)
        elif kind == "equation":
            part = f"$`{plain(same)}`$"
        elif style["code"]:
            part = f"`{plain(same)}`"
        else:
            part = re.sub(r"[\\*~`$\[\]<>{}|^]", r"\\\g<0>", plain(same))
        for name, sign in SIGNS.items():
            part = sign + part + sign if style[name] else part
        if style["color"] != "default":
            part = f'<span color="{style["color"]}">{part}</span>'
        parts.append(f"[{part}]({href})" if href and kind == "text" else part)
    return "".join(parts).replace("\n", "<br>")


def _mention_markup(body):
    kind, target = body["type"], body[body["type"]]
    if kind == "date":
        return f'<mention-date start="{target["start"]}"/>'
    return f'<mention-{kind} url="{"user://" + target["id"] if kind == "user" else link_to(target["id"])}"/>'


def to_markup(blocks, original=lambda identifier: None, sign=str):
    """Lines. `original` gives the children of a synced block, and `sign` signs a file's address."""
    lines, step = [], 0
    for each in blocks:
        kind, body = each["type"], each[each["type"]]
        inside = ["\t" + line for line in to_markup(each["children"], original, sign)]
        words = inline_markup(body.get("rich_text", ()))
        step = body.get("list_start_index", step + 1) if kind == "numbered_list_item" else 0
        if kind in PREFIXES:
            prefix = f"{step}. " if step else "- [x] " if body.get("checked") else PREFIXES[kind]
            colour = "" if body["color"] == "default" else f' {{color="{body["color"]}"}}'
            lines += [prefix + words + colour or "<empty-block/>", *inside]
        elif kind == "code":
            lines += [f"```{body['language']}", *plain(body["rich_text"]).split("\n"), "```"]
        elif kind == "equation":
            lines += ["$$", body["expression"], "$$"]
        elif kind == "divider":
            lines.append("---")
        elif body.get("synced_from"):
            source = body["synced_from"]["block_id"]
            copied = ["\t" + line for line in to_markup(original(source) or (), original, sign)]
            lines += [f'<synced_block_reference url="{link_to(source)}">', *copied, "</synced_block_reference>"]
        elif kind in TAGS:
            attributes = f' icon="{body["icon"]["emoji"]}"' if body.get("icon") else ""
            attributes += ' header-row="true"' * body.get("has_column_header", False)
            first = [f"<summary>{words}</summary>"] if kind == "toggle" else ["\t" + words] if words else []
            cells = [f"\t<td>{inline_markup(cell)}</td>" for cell in body.get("cells", ())]
            lines += [f"<{TAGS[kind]}{attributes}>", *first, *cells, *inside, f"</{TAGS[kind]}>"]
        elif "file" in body or "external" in body:
            url = sign(body["file"]["url"]) if "file" in body else body["external"]["url"]
            caption = inline_markup(body["caption"])
            lines.append(f"![{caption}]({url})" if kind == "image" else f'<{kind} src="{url}">{caption}</{kind}>')
        elif kind.startswith("child_"):
            lines.append(f'<{kind[6:]} url="{link_to(each["id"])}">{body["title"]}</{kind[6:]}>')
        else:
            lines.append(f'<unknown url="{link_to(each["id"])}" alt="{kind}"/>')
    return lines


def from_markup(lines, kept=None):
    """Blocks. `kept` maps the lines of what has no editable form to their blocks, and mention tags to their items."""
    kept, blocks, at = kept or {}, [], 0
    while at < len(lines):
        line, start = lines[at], at + 1
        opened = re.fullmatch(r"<([a-z_]+)(?: [^>]*[^/])?>", line)
        closer = f"</{opened[1]}>" if opened else "```" if line.startswith("```") else "$$" if line == "$$" else None
        if closer:
            end = lines.index(closer, start)
            at = end + 1
        else:
            at = end = next((n for n in range(start, len(lines)) if not lines[n].startswith("\t")), len(lines))
        inside = lines[start:end] if closer in ("```", "$$") else [row.removeprefix("\t") for row in lines[start:end]]
        if not closer and line.count("`") % 2:  # An odd backtick, even an escaped one, pairs with the next.
            last = next((n for n in range(start, len(lines)) if "`" in lines[n]), None)
            if last is not None and not lines[last].lstrip("\t").startswith("```"):
                line, inside, at = "<br>".join(lines[start - 1 : last + 1]), [], last + 1
        if line:
            blocks.append(kept.get(line.partition("?")[0]) or _parsed(line, opened and opened[1], inside, kept))
    return blocks


def _parsed(line, tag, inside, kept):
    if line.startswith("```"):
        return block("code", "\n".join(inside), language=line[3:] if line[3:] in LANGUAGES else "plain text")
    if line == "$$":
        return block("equation", expression="\n".join(inside))
    if line in ("---", "<empty-block/>"):
        return block("divider") if line == "---" else block("paragraph", children=from_markup(inside, kept))
    if tag == "tr":
        return block("table_row", cells=[_items(cell.strip()[4:-5], kept) for cell in inside])
    if tag == "table":
        return table(*(row["table_row"]["cells"] for row in from_markup(inside, kept)), header='row="true"' in line)
    if tag == "details":
        return block("toggle", *_items(inside[0][9:-10], kept), children=from_markup(inside[1:], kept))
    if tag:
        icon = re.search(r'icon="(.*?)"', line)
        body = {"icon": {"type": "emoji", "emoji": icon[1]}} if icon else {}
        return block(next(k for k in TAGS if TAGS[k] == tag), children=from_markup(inside, kept), **body)
    line, colour = re.fullmatch(r'(.*?)(?: \{color="(\w+)"\})?', line).groups()
    body = {"color": colour or "default"} | ({"checked": True} if line.startswith("- [x] ") else {})
    line = re.sub(r"^\d+\. ", "1. ", re.sub(r"^- \[x\] ", "- [ ] ", re.sub(r"^\+ ", "- ", line)))
    kind = next(kind for kind, prefix in PREFIXES.items() if line.startswith(prefix))
    return block(kind, *_items(line[len(PREFIXES[kind]) :], kept), children=from_markup(inside, kept), **body)


def _guessed(found):
    if found["marks"]:
        stars = "*" * len(found["marks"])
        return stars + found["words"] + stars
    return f"[{found[0]}]({'http://' * ('://' not in found[0])}{found[0]})" if found["address"] else found[0]


def _items(markup, kept):
    items, style, link = [], dict(STYLE), None
    pattern = r"\\.|\$`.+?`\$|`[^`]+`|<[^<>]+>|\*\*|\*|~~|\[|\]\((?:[^()]|\([^()]*\))*\)|[^\\`<*~\[\]$]+|."
    tokens = re.findall(pattern, re.sub(GUESSED, _guessed, markup))
    for number, token in enumerate(tokens):
        if name := next((name for name, sign in SIGNS.items() if sign == token), None):
            style[name] = not style[name]
        elif token == "[":
            link = next(later[2:-1] for later in tokens[number:] if later.startswith("]("))
        elif token.startswith("]("):
            link = None
        elif token.startswith(("<span", "</span")):
            style["color"] = token.split('"')[1] if '"' in token else "default"
        elif token in kept:
            items.append(kept[token])
        elif token[0] == "`" and len(token) > 1:
            items.append(text(token[1:-1], link, **style | {"code": True}))
        else:
            items.append(text("\n" if token == "<br>" else token[1:] if token[0] == "\\" else token, link, **style))
    return _merged(items)


def _merged(items):
    merged = []
    for (kind, style, link), same in groupby(items, lambda item: (item["type"], item["annotations"], item["href"])):
        run = list(same)
        merged += [text(plain(run), link, **style)] if kind == "text" else run
    return merged


def from_markdown(markdown):
    """The blocks that pasting ordinary Markdown into Notion gives."""
    root, row = block("column"), None
    parents, kind, waiting = [root], "paragraph", False
    lists = []
    for token in PARSER.parse(markdown):
        siblings = parents[-1]["children"]
        if token.type.endswith("list_open"):
            lists.append("numbered_list_item" if token.tag == "ol" else "bulleted_list_item")
        elif token.type.endswith("list_close"):
            lists.pop()
        elif token.type in ("list_item_open", "blockquote_open", "table_open"):
            new = {"li": lambda: block(lists[-1]), "blockquote": lambda: block("quote"), "table": lambda: table(())}
            siblings.append(new[token.tag]())
            parents.append(siblings[-1])
            waiting = token.tag != "table"
            siblings[-1]["children"].clear()
        elif token.type in ("list_item_close", "blockquote_close", "table_close"):
            parents.pop()
            waiting, row = False, None
        elif token.type == "tr_open":
            row = []
            siblings.append(block("table_row", cells=row))
        elif token.type in ("heading_open", "paragraph_open"):
            kind = "paragraph" if token.tag == "p" else f"heading_{min(4, int(token.tag[1]))}"
        elif token.type == "inline":
            items = _pasted(token.children)
            if row is not None:
                row.append(items)
            elif waiting and kind == "paragraph":
                parents[-1][parents[-1]["type"]]["rich_text"] = items
            else:
                siblings.append(block(kind, *items))
            waiting = False
        elif token.type in ("fence", "code_block"):
            language = token.info if token.info in LANGUAGES else "plain text"
            siblings.append(block("code", token.content.rstrip("\n"), language=language))
        elif token.type == "hr":
            siblings.append(block("divider"))
    return root["children"]


def _pasted(tokens):
    items, style, link = [], {}, None
    for token in tokens:
        if token.tag == "a":
            link = token.attrs.get("href")
        elif token.tag in ("strong", "em", "s"):
            style[{"strong": "bold", "em": "italic", "s": "strikethrough"}[token.tag]] = token.nesting > 0
        elif token.type.endswith("break"):
            items.append(text(" " if token.type == "softbreak" else "\n", link, **style))
        elif token.content and token.type != "html_inline":
            items.append(text(token.content, link, **style, code=token.type == "code_inline"))
    return _merged(items)
