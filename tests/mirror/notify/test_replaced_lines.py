"""A reviewer of a pull request sees what the wiki says where a local edit says something else."""

import pytest

SECRET = "ghp_" + "k7Qm2XvB9rTz4LpW8nYc5HdJ3sFg6AeU1oRi"
RULE = "- Never deploy `<b>100%</b>` at once."
PAGE = f"We deploy on Tuesday.\n\n{RULE}\n- Tests must pass.\n- Two people approve.\n"


@pytest.fixture
def rules(wiki, project):
    return project.link("rules", f"wiki:{wiki.write('Rules', PAGE)}")


@pytest.mark.parametrize(
    "form, quoted",
    [
        ("markdown", "  - `We deploy on Tuesday.`\n  - `` - Never deploy `<b>100%</b>` at once. ``\n"),
        ("html", "<code>- Never deploy `&lt;b&gt;100%&lt;/b&gt;` at once.</code>"),
        ("github", "%0A> We deploy on Tuesday.%0A> - Never deploy `<b>100%25</b>` at once.\n"),
        ("json", '"We deploy on Tuesday."'),
    ],
)
def test_a_fresh_clone_quotes_the_replaced_and_removed_lines(project, rules, tmp_path, form, quoted):
    project.git("init", "-q")
    project.commit()
    rules.replace(rules.body, "We deploy on Monday.\n\n* Tests must pass.\n* Two people approve.\n* Be kind.\n")
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "ci")
    report = type(project)(tmp_path / "ci").ok("report", "--refresh", "--format", form).stdout
    assert quoted in report
    assert "Tests must pass" not in report


def test_an_added_line_replaces_nothing(project, rules):
    rules.append("- Be kind.\n")
    assert (project.report("rules")["replaced"], "quoted" in project.ok("report").stdout) == ([], False)


@pytest.mark.parametrize("side, quoted", [("local", []), ("wiki", ["CI uses [redacted"])])
def test_no_secret_and_no_rejected_line_is_quoted(wiki, project, rules, side, quoted):
    wiki.write("Rules", f"{wiki.raw('Rules')}\nCI uses {SECRET}.\n")
    project.run("check")
    project.ok("resolve", "rules", "--take", side)
    rules.write(rules.path.read_text().replace(SECRET, "a token"))
    assert [line[:17] for line in project.report("rules")["replaced"]] == quoted
    assert SECRET not in project.ok("report").stdout
