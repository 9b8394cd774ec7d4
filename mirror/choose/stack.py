"""The languages and tools that a repository uses, and how a wiki names them."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...memory.checkout import Checkout
from .words import STOP_WORDS, Phrases, stems


class Technology(NamedTuple):
    name: str
    names: Phrases
    """What a page's title may call it."""
    paths: tuple[str, ...]
    """Globs for its files."""
    needle: str
    """A pattern that shows it in a manifest, such as `package.json`, where no file's name does."""
    is_language: bool


def _language(name: str, names: str, paths: str, needle: str = "") -> Technology:
    return Technology(name, Phrases(f"{name}, {names}"), tuple(paths.split()), needle, True)


def _tool(name: str, names: str, paths: str, needle: str = "") -> Technology:
    return _language(name, names, paths, needle)._replace(is_language=False)


TECHNOLOGIES = (
    _language("Python", "pytest, pip, pep8", "*.py"),
    _language("TypeScript", "ts", "*.ts *.tsx"),
    _language("JavaScript", "js, eslint", "*.js *.jsx *.mjs *.ts *.tsx *.vue"),
    _language("Ruby", "gem, rubocop, rake", "*.rb"),
    _language("Go", "golang", "*.go"),
    _language("Rust", "cargo", "*.rs"),
    _language("Java", "maven, junit", "*.java"),
    _language("Kotlin", "", "*.kt"),
    _language("Scala", "", "*.scala"),
    _language("Swift", "", "*.swift"),
    _language("C#", ".NET, asp net, nuget", "*.cs"),
    _language("C++", "", "*.cpp *.cc *.hpp"),
    _language("PHP", "", "*.php"),
    _language("Elixir", "", "*.ex *.exs"),
    _language("Dart", "flutter", "*.dart"),
    _language("Terraform", "opentofu, terratest, terragrunt, infrastructure as code, iac", "*.tf"),
    _language("Rails", "", "", r"gem ['\"]rails['\"]"),
    _language("Django", "", "", r"\bdjango\b"),
    _language("Laravel", "", "", r"laravel/"),
    _language("Spring", "", "", r"springframework"),
    _language("React", "", "", r'"react"'),
    _language("Vue", "", "*.vue"),
    _language("Angular", "", "", r'"@angular/'),
    _language("React Native", "", "", r'"react-native"'),
    _language("Android", "", "AndroidManifest.xml"),
    _language("iOS", "xcode", "*.pbxproj"),
    _tool("Node.js", "node, nodejs, npm, yarn", "package.json"),
    _tool("front end", "frontend, ui", "*.tsx *.jsx *.vue *.svelte *.css *.scss"),
    _tool("CSS", "", "*.css *.scss"),
    _tool("Sass", "scss", "*.scss *.sass"),
    _tool("HTML", "", "*.html *.erb"),
    _tool("shell", "bash", "*.sh"),
    _tool("PowerShell", "", "*.ps1"),
    _tool("SQL", "", "*.sql"),
    _tool("GraphQL", "", "*.graphql"),
    _tool("Protobuf", "grpc", "*.proto"),
    _tool("mobile", "", "AndroidManifest.xml *.pbxproj"),
    _tool("machine learning", "ml, mlops, data science, jupyter", "*.ipynb", r"\b(?:torch|tensorflow|scikit-learn)\b"),
    _tool("Docker", "container, dockerfile", "Dockerfile* *compose.y*ml"),
    _tool("Kubernetes", "k8s, helm, kubectl, eks", "Chart.yaml kustomization.y*ml"),
    _tool("Ansible", "", "ansible.cfg"),
    _tool("GitHub Actions", "", ".github/workflows/*"),
    _tool("GitLab CI", "", ".gitlab-ci.yml"),
    _tool("CircleCI", "", ".circleci/*"),
    _tool("Jenkins", "", "Jenkinsfile"),
    _tool("Azure Pipelines", "azure devops", "azure-pipelines*.yml"),
    _tool("AWS", "", "", r"hashicorp/aws|\"aws[_\"]|boto3|aws-sdk|aws-cdk"),
    _tool("Azure", "", "*.bicep", r"azurerm|@azure/|\bazure-"),
    _tool("Google Cloud", "gcp", "", r"hashicorp/google|\"google[_\"]|google-cloud"),
    _tool("PostgreSQL", "postgres", "", r"psycopg|asyncpg|['\"]pg['\"]|postgres|jackc/pgx"),
    _tool("MySQL", "", "", r"mysql"),
    _tool("RSpec", "", "*_spec.rb"),
    _tool("Jest", "", "", r'"jest"'),
    _tool("Cypress", "", "cypress.config.*"),
)
PART_WORDS = Phrases("pytest, pip, eslint, gem, rubocop, rake, cargo, maven, junit, nuget, terratest, terragrunt, yarn")
"""Names that show a technology, but stand for only a part of working with it."""
_MANIFESTS = (
    *("package.json", "Gemfile", "pyproject.toml", "requirements*.txt", "Pipfile", "setup.py", "go.mod", "pom.xml"),
    *("build.gradle*", "composer.json", "Cargo.toml", "*.tf"),
)
_NOT_OURS = {"node_modules", "vendor", "third_party", "venv", "dist", "build", "target", "fixtures", "testdata"}
_MOST_FILES = 100_000
_MOST_MANIFESTS = 40
_MAIN_SHARE = 0.2


class Stack(NamedTuple):
    main: tuple[Technology, ...] = ()
    """The languages and frameworks that most of the code is written in, and those that the user named."""
    other: tuple[Technology, ...] = ()
    wanted: tuple[str, ...] = ()
    """The words that the user added, other than technologies."""
    asked: tuple[str, ...] = ()
    """The names of all that the user added."""

    @property
    def names(self) -> list[str]:
        return [*(technology.name for technology in (*self.main, *self.other)), *self.wanted]

    def unmet(self, texts: Iterable[str]) -> list[str]:
        """Return what the user added and none of the texts names."""
        said = stems(" ".join(texts))
        return [name for name in self.asked if not Phrases(name).found(said)]


def read_stack(root: Path, added: Sequence[str] = ()) -> Stack:
    """Return what the files under `root` are written in, together with the `added` words."""
    paths = [PurePosixPath(path) for path in _files(root) if _NOT_OURS.isdisjoint(path.split("/"))]
    listing = "\n".join(map(str, paths))
    manifests = sorted(_matching(_MANIFESTS, listing), key=lambda path: path.count("/"))[:_MOST_MANIFESTS]
    declared = "\n".join(_head(root / path) for path in manifests)
    counts = {technology: len(_matching(technology.paths, listing)) for technology in TECHNOLOGIES}
    most = max(number for technology, number in counts.items() if technology.is_language)
    main: list[Technology] = []
    other: list[Technology] = []
    wanted: list[str] = []
    for phrase in ",".join(added).split(","):
        named = technologies_in(stems(phrase))
        main += named
        for word in phrase.split():
            is_named = any(word.casefold() in each.name.casefold().split() for each in named)
            if stems(word) and word.casefold() not in STOP_WORDS and not (is_named or technologies_in(stems(word))):
                wanted.append(word)
    asked = tuple(dict.fromkeys([*(technology.name for technology in main), *wanted]))
    for technology in sorted(TECHNOLOGIES, key=lambda technology: -counts[technology]):
        is_declared = bool(technology.needle and re.search(technology.needle, declared, re.IGNORECASE))
        if technology not in main and (counts[technology] or is_declared):
            is_main = technology.is_language and (is_declared or counts[technology] >= most * _MAIN_SHARE)
            (main if is_main else other).append(technology)
    return Stack(tuple(dict.fromkeys(main)), tuple(other), tuple(dict.fromkeys(wanted)), asked)


def technologies_in(text: list[str]) -> list[Technology]:
    """Return the technologies that these stems name. "React Native" does not name React, nor "go live" Go."""
    found = {technology: places for technology in TECHNOLOGIES if (places := technology.names.found(text))}
    idioms = _IDIOMS.found(text)
    return [
        technology
        for technology, places in found.items()
        if not places <= idioms and not any(places < others for others in found.values())
    ]


_IDIOMS = Phrases("go live, go to, to go, no go, go wrong, go home, guard rails, spring cleaning, hidden gem")


def _files(root: Path) -> list[str]:
    """Return the files that git tracks under `root` or, if there are none, those that lie there."""
    checkout = Checkout.around(root)
    tracked = checkout.git("-C", str(root), "ls-files", "-z", timeout=10) if checkout else b""
    if tracked:
        return os.fsdecode(tracked).split("\0")[:-1][:_MOST_FILES]
    found: list[str] = []
    for folder, folders, files in islice(os.walk(root), 2000):
        folders[:] = sorted(
            {name for name in folders if name[0] != "." or name in (".github", ".circleci")} - _NOT_OURS
        )
        found += [(Path(folder) / name).relative_to(root).as_posix() for name in files]
    return found[:_MOST_FILES]


def _matching(globs: Sequence[str], listing: str) -> list[str]:
    """Return the lines of `listing` that end as one of the globs does."""
    if not globs:
        return []
    endings = "|".join(re.escape(glob).replace(r"\*", r"[^/\n]*") for glob in globs)
    return re.findall(rf"(?m)^(?:.*/)?(?:{endings})$", listing)


def _head(path: Path) -> str:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(50_000)
    except OSError:
        return ""
