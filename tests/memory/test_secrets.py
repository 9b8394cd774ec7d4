import random
import string

import pytest

from support.labels import LAYOUTS
from support.needs import shared_data
from wikimem.memory.secrets import find_secrets, redact


def noise(length, alphabet=string.ascii_letters + string.digits):
    """Made here, so that no scanner takes this file for a leak."""
    return "".join(random.Random(length).choices(alphabet, k=length))


KEY = f"-----BEGIN RSA PRIVATE KEY-----\n{noise(64)}\n{noise(65)}\nAb==\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("template", "secret", "kind"),
    [
        ("Use {}.", "AKIA" + noise(16, string.ascii_uppercase + "234567"), "AWS access key"),
        ("token: `{}`", "ghp_" + noise(36), "GitHub token"),
        ("{}", "glpat-" + noise(20), "GitLab token"),
        ("{}", "xoxb-2837461928-9182736455-" + noise(24), "Slack token"),
        ("https://{}", "hooks.slack.com/services/T024BE7LD/B024BE7LH/" + noise(24), "Slack webhook"),
        ("{}", "sk-ant-api03-" + noise(90), "API key"),
        ("{}", f"eyJ{noise(30)}.eyJ{noise(50)}.{noise(43)}", "JSON web token"),
        ("```\n{}\n```", KEY, "private key"),
        ("postgres://app:{}@db.corp.net/app", "Zq8vLk2mWx", "password in a URL"),
        ("**Password:** {}", "Tr0ub4dor&3x".replace("&", "!"), "password"),
        ("The password is {}.", "kX9mQ2vLp7", "password"),
        ('export AWS_SECRET_ACCESS_KEY="{}"', noise(40), "key"),
        ("api_key = {}", noise(32, "0123456789abcdef"), "key"),
        ("Authorization: Bearer {}", noise(41), "key"),
    ],
)
def test_a_secret_is_found_and_redacted(template, secret, kind):
    text = "First line.\n" + template.format(secret)
    assert find_secrets(text) == [(kind, 2 + template.partition("{}")[0].count("\n"), secret)]
    assert redact(text) == "First line.\n" + template.format(f"[redacted {kind}]")
    assert find_secrets(redact(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        "AKIAXXXXXXXXXXXXXXXX and AKIAIOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "token: ${{ secrets.DEPLOY_TOKEN_2 }}",
        "password: <your-password-1>\npassword=$DB_PASSWORD_2\npassword: changeme123\nPASSWORD=P@ssw0rd1",
        "Password: 1Password, in the Ops vault",
        "The password is base64-encoded. The password is 12characters long. password: argon2id",
        "Password: min8chars\nPassword: Bitwarden2024folder\npassword=md5hash123",
        "password = os.environ['DB2']\npassword: op://ops/db1/field\npassword: prod/db-2/admin",
        "secret: my-service-tls-certificate-2024\ntoken: projects/123/secrets/deploy-key/versions/1",
        "postgres://user:password@host/db postgres://app:${PW}@db redis://:Zq8vLk2mWx@localhost:6379",
        "-----BEGIN RSA PRIVATE KEY-----\n...\n-----END RSA PRIVATE KEY-----",
        "commit 3f9a1c0b7d2e4f6a8b1c3d5e7f9a0b2c4d6e8f01, task-management-for-the-platform-team-in-the-year",
        f"https://api.example.org/items?pageToken={noise(30)}",
        f"https://zoom.us/j/1234?pwd={noise(32)}",
        f"| id | row_key |\n|---|---|\n| a | {noise(32, '0123456789abcdef')} |",
        "Reset password: JIRA-12345",
        "| Password | in 1Password |\n| Token | DEPLOY_TOKEN_2024_V2 |\n| Secret | getUserPassword2 |",
        f"| Token ID | {noise(24)} |\nSECRET_NAME={noise(24)}\nRECAPTCHA_SITE_KEY={noise(40)}",
        f"| Name | Token address |\n|---|---|\n| a | {noise(40)} |",
        f"Rotate the token {noise(40, '0123456789abcdef')}",
        f"https://docs.google.com/document/d/{noise(44)}/edit",
    ],
)
def test_placeholders_and_references_are_no_secrets(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("length", [16, 24, 40])
def test_a_labelled_random_value_is_found_in_any_layout(layout, length):
    text = layout.format(noise(length))

    assert [secret.text for secret in find_secrets(text)] == [noise(length)]
    assert find_secrets(redact(text)) == []


def test_no_secret_outlives_redaction_however_many_there_are():
    text = "".join(f"İ Password: kX9mQ{n}vLp\n" for n in range(1500))
    assert redact(text) == "İ Password: [redacted password]\n" * 1500


def test_real_handbooks_raise_no_alarm():
    texts = [path.read_text() for path in shared_data("handbooks").rglob("*.md*")]
    assert len(texts) > 30
    assert [secret for text in texts for secret in find_secrets(text)] == []
