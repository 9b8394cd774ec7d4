"""Folders and repositories whose pages are not Markdown."""

import pytest

from support.project import Project


@pytest.mark.parametrize("kind", ["folder", "git"])
@pytest.mark.parametrize(("suffix", "markup"), [("rst", "reStructuredText"), ("adoc", "AsciiDoc")])
def test_the_markup_is_named_and_the_published_site_advised(tmp_path, kind, suffix, markup):
    pages, project = Project(tmp_path / "pages"), Project(tmp_path / "project")
    (pages.root / f"deploy.{suffix}").write_text("Deploy on Tuesday.\n")
    pages.git("init", "-q")
    pages.commit()
    address = str(pages.root / ".git") if kind == "git" else str(pages.root)

    failed = project.run("init", address, "--yes")
    assert failed.exit_code and f"pages are in {markup}" in failed.stderr and "published" in failed.stderr

    (pages.root / "README.md").write_text("# Handbook\n\nBuild it with make.\n")
    pages.commit()
    project.settings.write_text(f"version: 1\nsources:\n  wiki: {{kind: {kind}, url: '{address}'}}\n")
    failed = project.run("link", "deploy", "wiki:deploy")
    assert failed.exit_code and f"deploy.{suffix} is in {markup}" in failed.stderr
