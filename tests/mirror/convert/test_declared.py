import pytest

from support.needs import shared_data
from wikimem.mirror.convert.links import is_page, page_stem
from wikimem.mirror.convert.markdown import convert_markdown
from wikimem.mirror.sources.tree.owners import inherited_owner


def declared(source):
    return convert_markdown(source).declared


def day(moment):
    return moment and moment.date().isoformat()


@pytest.mark.parametrize(
    ("source", "owner"),
    [
        ("---\nowner_slack: #ruby\n---\nOwner: other", "#ruby"),
        ("---\nms.author: ann\n---\n", "ann"),
        ("---\nowner: [[Dana]]\n---\n", "Dana"),
        ("---\nowner: TBD\n---\nOwner: dana", "dana"),
        ("Owners: @a, @org/b", "@a, @org/b"),
        ("Owner: first_last@example.org", "first_last@example.org"),
        ("**Owner: X**", "X"),
        ("- About this page\n  - Owner: kim", "kim"),
        ("# T\n  - Owner: kim", "kim"),
        ("**Owner:**\n\nПлатформа", "Платформа"),
        ("Owner:: [[Dana]]", "Dana"),
        ("Owner: dana | Last reviewed: 2026-01-01", "dana"),
        ("Owner: dana Last reviewed: 2026-01-01", "dana"),
        ("# T\n\n## Scope\n\nText.\n\n**Policy Owner & Approver:** Head of Security", "Head of Security"),
        ("- **Maintainers**: [Team](link).", "Team"),
        ("DRI: Dr. Kim", "Dr. Kim"),
        ("| Owners | **team** |\n|---|---|\n| Status | live |", "team"),
        ("| | |\n|---|---|\n| Owner | team |", "team"),
        ("| Owner | Last reviewed |\n|---|---|\n| team | 2026-01-01 |", "team"),
        ("<table><tr><th>Owner</th><td>team</td></tr></table>", "team"),
        ("# T\n\n## Owners\n\n- @a\n- @b\n\n## Next", "@a, @b"),
        ("This page is maintained by the [Talent Team](x). Ask them.", "Talent Team"),
        ("<!--* freshness: { owner: 'ann' reviewed: '2024-05-11' } *-->", "ann"),
        ("Owner: the site reliability engineering team", "the site reliability engineering team"),
        ("Owner: Will May (ask in the team's channel)", "Will May (ask in the team's channel)"),
        ("# T\n\n## About this page\n\n### Owner\n\nKim", "Kim"),
        ("It needs to be reviewed again on 5 July 2020 by the page owner [#ops](x).", "#ops"),
        ("# T\n\n## A\n\nText.\n\n## B\n\nText.\n\nOwner: kim", "kim"),
        ("Owner: dana\n\n## A\n\nOwner: kim\n\n## B\n\nOwner: bo", "dana"),
    ],
)
def test_an_owner_is_read_as_handbooks_write_it(source, owner):
    assert declared(source).owner == owner


@pytest.mark.parametrize(
    "source",
    [
        "| Tag | Example |\n|---|---|\n| Owner | team@example.org |",
        "| Owner | Task |\n|---|---|\n| kim | Deploy |\n| bo | Test |",
        "| Task | Owner | Status |\n|---|---|---|\n| Deploy | kim | done |",
        "```\nOwner:  admin\n```",
        "<!-- Owner: old -->",
        "# T\n\n## A\n\n- **Owner:** Sales\n\n## B\n\n- **Owner:** Marketing",
        "# T\n\n## A\n\nOwner: kim\n\n## B\n\nOwner: bo",
        "# T\n\n## A\n\n### Owner\n\nkim\n\n## B\n\n### Owner\n\nbo",
        "System Owner: kim",
        "- Billing service\n  - Owner: kim",
        "name: Kim\ninfo:\n  - employer: Acme\n  - owners: client, docs",
        "Maintainers: https://example.org/OWNERS.md",
        "## Maintainers\n\n**Current Maintainers**",
        "# T\n\n## Joining\n\nText.\n\n## Leaving\n\n_DRI:_ Manager\n\n## Moving\n\nText.",
        "# T\n\n## Maintainers\n\nWhen in doubt, write to [Kim Lee](x) or [Sam Roe](y).",
        "# T\n\n## Maintainers\n\nlists of people and their areas",
        "# T\n\n## Projects\n\n### linter\nchecks our code\n### maintainers\nTeam lists",
        "# T\n\n## Projects\n\n### owner-report\n- **Owners:**\n  - acme/a\n### linter\n- **Owners:**\n  - acme/b",
        "# T\n\n## Owners\n\n- Press: Kim\n- Product: Sam",
        "## 7 May\n\n- **Owners**: Kim, Sam\n\n## 1 May\n\nNothing.",
        "## Owner\n\nThe person who answers for a service.",
        "# Roles\n\n## Owner\n\nFull access.\n\n## Guest\n\nRead access.",
        "Owner:\nStatus: draft",
        "Owner: TBD",
        "Author: kim",
    ],
)
def test_other_owners_are_not_the_pages(source):
    assert declared(source).owner is None


def test_contacts_and_authors_are_only_suggested():
    page = declared("---\nquestions:\n  - ops\n  - text: Help desk\n    url: x\n---\nAuthor(s): kim")
    assert (page.owner, page.suggestions) == (None, ("ops", "Help desk", "kim"))


@pytest.mark.parametrize(
    ("source", "reviewed", "due"),
    [
        ("---\nlast_reviewed_on: 2025-08-31\nreview_in: 6 months\n---\n", "2025-08-31", "2026-02-28"),
        ("---\nms.date: 9/3/2025\nms.update-cycle: 180-days\n---\n", "2025-09-03", "2026-03-02"),
        ("---\nReviewBy: 1st April 2027\n---\n", None, "2027-04-01"),
        ("---\nreview_by: 9/3/2027\n---\n", None, "2027-03-09"),
        ("---\nupdated: 2026-01-01\nstale_after: 90d\n---\n", None, "2026-04-01"),
        ("---\nlast_reviewed_on: 2026-02-30\nreview_in: soon\n---\n", None, None),
        (
            "<!--*\nfreshness: {\n reviewed: '2024-05-11'\n review_interval: '1 year'\n}\n*-->",
            "2024-05-11",
            "2025-05-11",
        ),
        (
            "This page was last reviewed on 5 March 2026. It needs to be reviewed again on 5 May 2026.",
            "2026-03-05",
            "2026-05-05",
        ),
        ("**Last reviewed:** Jan 25, 2022 by Kim\n\nReview cycle: annually", "2022-01-25", "2023-01-25"),
        ("---\nlast_updated: 2020-01-05\nreview_cycle: semi-annually\n---\n", None, "2020-07-05"),
        ("---\nupdated: 2020-01-05\nreview_in: every two years\n---\n", None, "2022-01-05"),
        ("---\nupdated: 2020-01-05\nreview_in: at least once a quarter\n---\n", None, "2020-04-05"),
        ("_Last updated 2021-01-05_\n\n**Effective Date**: Feb 1, 2022", None, None),
        ("# T\n\n## Certificate\n\nValid until: 2020-01-01", None, None),
    ],
)
def test_review_dates_are_read_and_changes_are_no_reviews(source, reviewed, due):
    page = declared(source)
    assert (day(page.reviewed_at), day(page.review_by)) == (reviewed, due)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("---\noutdated: True\n---\n", "it is marked as outdated"),
        ("---\nlayout: withdrawn\n---\n", "it is marked as withdrawn"),
        ("---\nredirect_to:\n  - https://a.org\n---\n", "it redirects to https://a.org"),
        ("# T\n\n> **Warning:** This page is deprecated. See the new one.", "it says that it is deprecated"),
        ("---\noutdated: false\nredirect_from: /a/\nredirect_to: false\n---\n", None),
        ("If this page is outdated, tell us.", None),
        ("This page is archived every night.", None),
        ("This page is archived on the first of each month.", None),
        ("This content is moved to cold storage after 30 days.", None),
        ("This policy is superseded by local law where they differ.", None),
        ("This page is deprecated. If in doubt, ask.", "it says that it is deprecated"),
        ("# API\n\nThe v1 API is deprecated.", None),
        ("---\ntitle: The search plugin\nstatus: deprecated\n---\n", None),
        ("---\ntitle: Releasing\nstatus: deprecated\n---\n", "it is marked as deprecated"),
        ("---\ntitle: 'ADR 7: one API gateway'\nstatus: deprecated\n---\n", "it is marked as deprecated"),
    ],
)
def test_only_a_page_that_disowns_itself_is_withdrawn(source, reason):
    assert declared(source).withdrawn == reason


RULES = "* @all\n*.md @md # why\n/docs/* @top\napps/ @apps\n/a/**/z @deep\n/free/\nmy\\ notes @x @y\n"


@pytest.mark.parametrize(
    ("path", "owner"),
    [
        ("x.mdx", "@all"),
        ("docs/x.md", "@top"),
        ("docs/sub/x.md", "@md"),
        ("b/apps/c/x.md", "@apps"),
        ("a/z/x.md", "@deep"),
        ("a/b/c/z/x.md", "@deep"),
        ("my notes/x.md", "@x, @y"),
        ("free/x.md", None),
    ],
)
def test_the_last_matching_codeowners_rule_wins(path, owner):
    assert inherited_owner(path, {".github/CODEOWNERS": RULES}.get) == (owner and (owner, ".github/CODEOWNERS"))


def test_gitlab_sections_each_name_an_owner():
    read = {"CODEOWNERS": "[Docs][2] @writers\n*.md\n^[Ops]\nops/ @sre\n"}.get
    assert inherited_owner("ops/x.md", read) == ("@writers, @sre", "CODEOWNERS")


def test_the_nearest_owners_file_with_approvers_counts():
    files = {
        "OWNERS": "approvers: [root]",
        "a/OWNERS": "approvers:\n- leads\n- kim\nemeritus_approvers:\n- gone",
        "a/b/OWNERS": "reviewers: [bo]",
        "OWNERS_ALIASES": "aliases:\n  leads: [ann, kim]",
    }
    assert inherited_owner("a/b/x.md", files.get) == ("ann, kim", "a/OWNERS")


@pytest.mark.parametrize(
    ("catalog", "owner"),
    [
        ("spec:\n  owner: group:default/team-pay\n", "team-pay"),
        ("spec: {owner: a}\n---\nmetadata: {annotations: {backstage.io/techdocs-ref: x}}\nspec: {owner: b}\n", "b"),
        ("spec: {owner: a}\n---\nspec: {owner: b}\n", "@all"),
        ("spec:\n  owner: ${{ values.owner }}\n", "@all"),
    ],
)
def test_backstages_catalog_names_the_owner_unless_that_is_in_doubt(catalog, owner):
    assert inherited_owner("pay/docs/x.md", {"pay/catalog-info.yaml": catalog, "CODEOWNERS": "* @all"}.get)[0] == owner


@pytest.mark.parametrize(("path", "owner"), [("x.md", "ann"), ("api/a/x.md", "kim"), ("api/old/x.md", "bo")])
def test_docfx_names_owners_by_glob_and_for_the_site(path, owner):
    globs = '{"api/**.md": "kim", "api/old/**/*.md": "bo"}'
    settings = '{"build": {"globalMetadata": {"ms.author": "ann"}, "fileMetadata": {"ms.author": ' + globs + "}}}"

    assert inherited_owner(f"docs/{path}", {"docs/docfx.json": settings}.get) == (owner, "docs/docfx.json")
    assert inherited_owner(f"docs/{path}", {"docs/docfx.json": '{"build": []}'}.get) is None


HANDBOOKS = {
    "gds-way": {
        "#gds-engineering-enablement": "aws-tagging",
        "#ruby": "ruby",
        "#mobile-community": "swift",
        "#gds-way": "code-review-guidelines architecture-decisions how-to-do-penetration-tests incident-management"
        " pull-requests working-with-git technical-debt test-driven-development",
    },
    "sourcegraph": {
        "Head of Security": "acceptable-use-policy cloud-security-policy secure-development-policy"
        " security-incident-response",
        "Tech Ops": "asset-management-policy",
        "Talent and People Team": "career-frameworks",
        "Security Engineering Manager": "vulnerability-management-policy",
        "DevInfra Team": "ci",
        None: "user_stakeholder_feedback product_teams team_device_usage_privacy p4-enablement",
    },
    "tts-handbook": {
        "@18F/18f-handbook-owners": "history-and-values",
        # A later `pages/about-us/*` overrides the council's own rule, and `pages/tools/*` leaves out slack/.
        "@18F/handbook-owners": "digital-council index 004-bucket-hiring-approach guidelines frontmatter",
        "@18f/tts-tech-operations": "open-source security-incidents",
        "@18F/tts-tech-operations": "lifecycle privacy new-relic vmware-fusion",
        "@18F/outreach": "outreach",
    },
}


@pytest.mark.parametrize("name", HANDBOOKS)
def test_every_page_of_a_real_handbook_has_its_owner_and_its_text(name):
    root = shared_data("handbooks", name)
    files = {path.relative_to(root).as_posix(): path.read_text() for path in root.rglob("*") if path.is_file()}
    pages = {p: convert_markdown(files[p], path=p, include=files.get) for p in files if is_page(p) and "/" in p}

    owners = {
        page_stem(p): page.declared.owner or (inherited_owner(p, files.get) or [None])[0] for p, page in pages.items()
    }
    assert owners == {stem: owner for owner, stems in HANDBOOKS[name].items() for stem in stems.split()}
    withdrawn = {page_stem(path) for path, page in pages.items() if page.declared.withdrawn}
    assert withdrawn == ({"history-and-values", "open-source", "vmware-fusion"} if name == "tts-handbook" else set())
    for path, page in pages.items():
        assert page.title and "<%" not in page.text and "{%" not in page.text
        assert (page.declared.review_by is not None) == (name == "gds-way")
        body = files[path].split("---\n", 2)[2] if files[path].startswith("---\n") else files[path]
        kept = iter(page.text.split("\n"))
        untouched = [line for line in body.rstrip().split("\n") if line.strip() and not set(line) & set("<>{}@")]
        assert [line for line in untouched if line not in kept] == [], path
