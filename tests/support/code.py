"""A repository whose code moves on."""

from support.project import Project

MAKEFILE = ".PHONY: test lint\ntest:\n\tpytest\n\nlint:\n\truff check\n"


def write(project: Project, files):
    """Write the files, by path. None deletes one."""
    for name, text in files.items():
        path = project.root / name
        if text is None:
            path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())


def commit(project: Project, files):
    """Commit the files, and return the commit's short id."""
    write(project, files)
    project.commit()
    return project.git("rev-parse", "HEAD").stdout[:7]


def begin(project: Project):
    project.git("init", "-q")
    commit(project, {"scripts/deploy.sh": "echo deploy\n", "scripts/seed.py": "print(1)\n", "Makefile": MAKEFILE})
    return project


MOVE = {"scripts/deploy.sh": None, "tools/deploy.sh": "echo deploy\n"}
