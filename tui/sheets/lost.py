"""A file's lines, with the references that the code has lost marked where they stand."""

from ...mirror.report import FileReport
from .rows import RowCell, Rows, shown


def lost_in(file: FileReport) -> Rows:
    lines = file.body.removesuffix("\n").split("\n")
    width = len(str(file.body_line + len(lines) - 1))
    rows: list[tuple[RowCell]] = []
    for number, line in enumerate(lines, file.body_line):
        spans = sorted((one.column, one.column + len(one.text)) for one in file.lost if one.line == number)
        marks = [(len(shown(line[:start])), len(shown(line[:end]))) for start, end in spans]
        gutter = f"{number:>{width}}{'›' if marks else ' '} "
        rows.append((RowCell(shown(line), "removed" if marks else "", gutter, marks),))
    return Rows(rows, [n for n, (cell,) in enumerate(rows) if cell.marks])
