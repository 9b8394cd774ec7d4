"""The shape of an HTML table."""

import re

from .tree import Element


def span_of(cell: Element, name: str) -> int:
    digits = re.match(r"\s*([0-9]{1,6})", cell.get(name))
    return int(digits[1]) if digits else 1


def has_rows(element: Element) -> bool:
    return any(child.tag in ("tr", "tbody") for child in element.elements())


def row_groups(table: Element) -> list[list[list[Element]]]:
    """Return the rows of cells, grouped by `thead`, `tbody` and `tfoot`. No cell spans two groups."""
    groups: list[list[list[Element]]] = [[]]
    for child in table.elements():
        if child.tag == "tr":
            groups[-1].append([_as_cell(node) for node in child.children if isinstance(node, Element) or node.strip()])
        elif child.tag in ("thead", "tbody", "tfoot") or has_rows(child):
            groups += [*row_groups(child), []]
        elif table.tag != "table":
            groups[-1].append([child])
    return [rows for rows in groups if any(rows)]


def _as_cell(node: Element | str) -> Element:
    if isinstance(node, Element) and node.tag in ("td", "th"):
        return node
    cell = Element("td", {})
    cell.children.append(node)
    return cell


def is_layout(table: Element, cells: list[Element]) -> bool:
    if len(cells) < 2 or table.get("role") == "presentation" or "highlighttable" in table.classes:
        return True
    return all(cell.tag != "th" for cell in cells) and any(
        child.tag in ("table", "h1", "h2") for cell in cells for child in cell.elements()
    )
