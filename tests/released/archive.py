"""A workspace as one JSON file, which keeps its modification times, and which its own .gitignore cannot hide."""

import os

ROOT = "@ROOT@"


def pack(root):
    return {
        path.relative_to(root).as_posix(): {
            "mtime": path.stat().st_mtime,
            "lines": path.read_bytes().decode().replace(str(root), ROOT).split("\n"),
        }
        for path in sorted(root.rglob("*"))
        if path.is_file()
    }


def unpack(files, root):
    for name, file in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("\n".join(file["lines"]).replace(ROOT, root.as_posix()).encode())
        os.utime(path, (file["mtime"], file["mtime"]))
