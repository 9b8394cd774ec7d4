"""The subjects on which a wiki binds a coding agent, and the pages that never do."""

from typing import NamedTuple

from .words import Phrases, stems


class Subject(NamedTuple):
    name: str
    names: Phrases
    """What a page's title may call it."""
    weight: float
    """How much an agent needs it, from 0 to 1."""
    when: str
    """When an agent should read such a page."""
    queries: tuple[str, ...] = ()
    """What to ask a wiki's search."""


def _subject(name: str, weight: float, when: str, queries: str, names: str) -> Subject:
    return Subject(name, Phrases(names), weight, when, tuple(queries.split(", ")))


SUBJECTS = (
    _subject(
        "commits and branches",
        0.9,
        "before you commit or make a branch",
        "commit, git, branch",
        "git, commit, commit message, branch, branching, version control, source control, merge strategy, trunk based, "
        "git workflow, developer workflow, development workflow, engineering workflow, engineer workflow",
    ),
    _subject(
        "pull requests and reviews",
        0.85,
        "before you open or review a pull request",
        "code review, pull request",
        "pull request, merge request, pr, code review, reviewer, peer review, definition of done",
    ),
    _subject(
        "coding conventions",
        0.85,
        "before you write code",
        "conventions, standards, rules",
        "coding standard, coding convention, coding guideline, coding style, coding principle, code style, "
        "code convention, code standard, engineering standard, engineering principle, engineering practice, "
        "engineering guideline, development standard, development principle, development guideline, team rule, "
        "naming convention, naming thing, lint, linting, linter, formatting code, правила, соглашения",
    ),
    _subject(
        "tests",
        0.75,
        "before you write or change tests",
        "testing",
        "test, testing, unit test, unit testing, automated testing, tdd, test driven, quality assurance",
    ),
    _subject(
        "secrets",
        0.75,
        "before you handle a secret or a credential",
        "secrets, credentials",
        "secret, credential, sensitive information, secure coding, secure development, application security, "
        "security standard, security guideline",
    ),
    _subject(
        "decisions in force",
        0.7,
        "before you change the design",
        "decision",
        "decision log, decision record, decisions in force, adr, решения",
    ),
    _subject(
        "known pitfalls",
        0.7,
        "when something fails",
        "troubleshooting",
        "pitfall, gotcha, known issue, troubleshooting, lessons learned, грабли, подводные камни",
    ),
    _subject(
        "everyday commands",
        0.65,
        "before you run or operate the service",
        "runbook",
        "cheatsheet, cheat sheet, runbook, quick reference, useful command, common command, local development, "
        "development environment, шпаргалка",
    ),
    _subject(
        "deploying",
        0.6,
        "before you deploy or release",
        "deploy",
        "deploy, deploying, deployment, release process, releasing, cicd, ci, continuous integration",
    ),
    _subject(
        "dependencies",
        0.55,
        "before you add or upgrade a dependency",
        "dependencies",
        "dependency, third party library, choosing package",
    ),
)


def subject_of(title: str) -> Subject | None:
    """Return the most needed subject that a title names."""
    text = stems(title)
    return next((subject for subject in SUBJECTS if subject.names.found(text)), None)


GUIDE_WORDS = Phrases(
    "style, styleguide, guide, guidance, guideline, convention, standard, best practice, practice, policy, rule, "
    "principle, coding, code review, writing, write, handling"
)
"""Words by which a title promises rules."""

PLAIN_WORDS = Phrases(
    "code, software, engineering, development, developer, dev, team, common, general, application, app, project, "
    "working, work, manage, managing, management, store, storing, process, workflow, strategy, make, good, "
    "recommendation, playbook, manual, doc, readme, requirement, checklist, structure, naming, configure, language"
)
"""Words that do not narrow a title's subject."""

NO_USE = Phrases(
    "template, example, sample, tutorial, exercise, training, course, learning, book club, reading list, glossary, "
    "meeting, minutes, agenda, retro, retrospective, standup, stand up, ceremony, sprint, scrum, all hands, offsite, "
    "newsletter, weekly update, postmortem, post mortem, okr, charter, "
    "hr, hiring, interview, interviewing, recruiting, recruitment, talent, career, onboarding, offboarding, benefit, "
    "salary, compensation, payroll, expense, travel, holiday, vacation, leave, pto, performance review, people ops, "
    "code of conduct, sales, marketing, finance, legal, "
    "archive, archived, deprecated, obsolete, superseded, historical, draft, old, blog, release note, changelog"
)
"""Words that rule a page out when its title or one of its folders has them."""

ABOUT_THE_WIKI = Phrases(
    "this handbook, the handbook, handbook editing, this wiki, the wiki, this playbook, this site, this guide, "
    "these guides, these docs, documenting, documentation style, content style, writing style, sandbox, main page"
)

ESSAY_WORDS = Phrases(
    "why, what is, introduction, intro, importance, history, philosophy, comparison, case study, install, installation"
)
"""Words by which a title promises an explanation, and no rules."""

FILLER_HEADINGS = Phrases(
    "further reading, reading, resource, reference, link, see also, related, content, introduction, intro, overview, "
    "background, history, why, rationale, purpose, scope, goal, benefit, conclusion, summary, contact, owner, "
    "status, context, consequence, option, alternative, pros and cons, significant change, changelog, "
    "acknowledgement, learn, learning, faq, next step, find out more, more information, what is, contributing, "
    "importance, blog, date, decider, author, tag"
)
"""Headings under which a page explains or points elsewhere, and gives no rule."""
