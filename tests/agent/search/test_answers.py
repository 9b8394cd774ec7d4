"""When the stop hook speaks up. The examples are model-written and model-labelled."""

import pytest

from wikimem.agent.search import answer_for, answers
from wikimem.memory.disk import locked

MEMORY = """# Cheatsheet

- The staging database listens on port 5433.
- Production deploys happen on Tuesday after 14:00 UTC.
- Run the tests with `make test`.
- The Grafana dashboard URL is https://grafana.example.org/d/api.
- Kim owns the billing service.
- The release branch is `stable`.
- Backups are kept for 35 days in the `acme-backups` bucket.
- The API rate limit is 600 requests a minute.
- We use Python 3.12, the version that CI has.
- Which region hosts the analytics cluster?
- Waiting for the Stripe webhook secret from Dana.
- Commit messages are imperative.
- Every change needs one review.
- The login page was redesigned in March.
- Error logs go to Loki.
- Сертификат прокси лежит в /etc/proxy/tls.
- Дежурный по выходным — Олег.
- 缓存服务器地址是 cache.internal。

| Service | Timeout |
|---|---|
| checkout | 30 s |
"""
ANSWERED = {
    "Which port does the staging database listen on?": "5433",
    "I wrote the migration. Send me the port.": "5433",
    "Done with the client.\n\nPlease provide the Grafana dashboard URL so I can link it.": "grafana",
    "Could you tell me who owns the billing service?": "Kim",
    "Let me know the release branch and I'll open the PR.": "stable",
    "**What is the API rate limit?**": "600",
    "How long are backups kept?": "35 days",
    "One question: which Python version do we use?": "3.12",
    "When do production deploys happen?": "Tuesday",
    "What's the timeout for checkout?": "30 s",
    "I need to know the backup bucket.": "acme-backups",
    "Где лежит сертификат прокси?": "/etc/proxy",
    "Готово. Подскажите, кто дежурный по выходным.": "Олег",
    "Пришли сертификат прокси": "/etc/proxy",
    "缓存服务器地址是什么？": "cache.internal",
    "Which day do we ship to prod?": "Tuesday",
    "Who should I ask about invoices?": "Kim",
}
UNANSWERED = [
    "I changed the staging database port.",
    "All tests pass. Anything else?",
    "Would you like me to run the tests?",
    "Should I run the tests?",
    "Shall I deploy to production?",
    "Let me know if the staging database port needs to change.",
    "Does that look right?",
    "What do you think?",
    "What is the staging database password?",
    "What is the password of the staging database?",
    "Which port does the production database listen on?",
    "Which region hosts the analytics cluster?",
    "Send me the Stripe webhook secret.",
    "Who owns the search service?",
    "What is the Kibana dashboard URL?",
    "Please send the signing key.",
    "The query is:\n```sql\nSELECT port FROM staging WHERE database = ?\n```\nIt works now.",
    "You asked:\n> Which port does the staging database use?\nI fixed that.",
    "The handler will send the port to the client.",
    "The link is https://grafana.example.org/?dashboard=url and it loads.",
    "Which commit?",
    "Can you review the change?",
    "Can you run the tests?",
    "Is the login page working for you now?",
    "Please paste the error log.",
    "What error do you get?",
    "Ready to commit?",
    "Do you prefer tabs or spaces?",
    "Why did it fail? The staging database was down.",
    "Хотите, я обновлю сертификат прокси?",
    "Какой пароль у прокси?",
    "Я обновил сертификат прокси.",
    "Логи пришли пустыми.",
    "",
]


@pytest.fixture
def workspace(project):
    project.file("cheatsheet").write(MEMORY)
    return project.open()


def test_it_answers_most_questions_that_the_memory_answers_and_never_with_the_wrong_text(workspace):
    hits = {message: answer_for(workspace, message) for message in ANSWERED}
    assert all(ANSWERED[message] in hit.text for message, hit in hits.items() if hit)
    assert [message for message, hit in hits.items() if not hit] == list(ANSWERED)[-2:]  # They share too few words.


def test_it_stays_silent_otherwise(workspace):
    assert {message: hit.text for message in UNANSWERED if (hit := answer_for(workspace, message))} == {}


def test_a_common_word_needs_the_rest_of_the_message(project):
    project.file("ports").write(
        "".join(f"- {name} has port {n}.\n" for n, name in enumerate(["Aa", "Bb", "Cc", "Redis"]))
    )
    assert answer_for(project.open(), "Send me the port.") is None
    assert answer_for(project.open(), "I cannot reach Redis. Send me the port.").text == "Redis has port 3."


def test_stale_text_is_no_answer(project, wiki, later):
    project.link("ops", f"wiki:{wiki.write('Ops', 'The staging port is 5433.')}")
    assert answer_for(project.open(), "What is the staging port?")
    later(days=4)
    assert answer_for(project.open(), "What is the staging port?") is None


def test_it_gives_up_rather_than_wait(workspace, monkeypatch):
    question = "What is the API rate limit?"
    with locked(workspace.make_state() / "search.lock"):
        assert answer_for(workspace, question) is None
    with monkeypatch.context() as hurried:
        hurried.setattr(answers, "_BUDGET", -1)
        assert answer_for(workspace, question) is None
    assert answer_for(workspace, question)
