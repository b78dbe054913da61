"""Masking. The credentials are made up, and put together here so that scanners pass over them."""

import pytest

from agidb._secrets import MASK, masked

RANDOM = "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1A2"
PREFIXES = (
    *("sk-", "sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_", "glpat-", "xoxb-", "hf_"),
    *("sk_live_", "npm_", "pypi-", "AIza", "ya29.", "agidb_", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOjF9."),
)


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("setting", ["Use {}.", '"{}"', "密钥是{}吗", "a\\n{} b", "({})"])
def test_issued_tokens(prefix, setting):
    assert masked(setting.format(prefix + RANDOM)) == setting.format(MASK)


@pytest.mark.parametrize("secret", ["hunter2", "Tr0ub4dor&3", "p@ss/w0rd!x", "swordfish"])
@pytest.mark.parametrize(
    "setting",
    [
        "password={}",
        "Log in with password={}, then retry.",
        "export DB_PASSWORD='{}' && run",
        "PGPASSWORD={} psql",
        '{{"password": "{}", "user": "ana"}}',
        '"{{\\"password\\":\\"{}\\"}}"',
        "password: {}\nuser: ana",
        "**Password:** `{}`",
        "'passwd' => '{}',",
        'password: str = "{}"',
        "client_secret={}",
        'apiKey: "{}"',
        "GITHUB_TOKEN={}",
        "mysql -u root -p{} shop",
        "curl -s -u ana:{} https://example.com",
        "<password>{}</password>",
        'My password is "{}".',
    ],
)
def test_named_values(setting, secret):
    assert masked(setting.format(secret)) == setting.format(MASK)


@pytest.mark.parametrize(
    ("setting", "secret"),
    [
        ("postgres://ana:{}@db.example.com:5432/shop", "p@ss%2Fw0rd"),
        ("redis://:{}@cache", "wJal/rXU+tn"),
        ("https://{}@example.com/site.git", RANDOM),
        ("-H 'Authorization: Bearer {}'", "abcdef"),
        ("Authorization: Basic {}", "YW5hOmh1bnRlcjI="),
        ("send Bearer {} along", RANDOM),
        ("X-Api-Key: {}", RANDOM),
        ("the token is {}.", RANDOM),
        ("PASSWORD_PROD={} PASSWORD_FILE=/run/db", "swordfish"),
        ("API_KEY_2={}", "abcd1234"),
        ('API_TOKEN = "{}"', "swordfish"),
        ("client_secret: {}\nid: a", "swordfish"),
        ("machine db login ana password {}", "hunter2"),
        ("| password | {} |", "s3cr3tB2"),
        ("| user | ana |\n| **DB password** | `{}` | staging |", "s3cr3tB2"),
        ("|API key|{}|", RANDOM),
        ("Cookie: {}\nHost: a", "session=abc; theme=dark"),
        ("aws_secret_access_key = {}", "wJalr/K7MDENG/" + RANDOM),
        ("id {} in use", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("the password for the staging database is {}.", "hunter2"),
        ("I changed the password to {}", "Tr0ub4dor&3"),
        ("login --password {} --verbose", "hunter2"),
        ('password = "{}" # long', 'correct horse \\" staple'),
        ("https://hooks.slack.com/services/{}", f"T01/B02/{RANDOM}"),
        (
            "Key:\n{}\nDone.",
            f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n-----END RSA PRIVATE KEY-----",
        ),
        ("Cut short: {}", f"-----BEGIN OPENSSH PRIVATE KEY-----\n{RANDOM}\n{RANDOM}"),
    ],
)
def test_other_shapes(setting, secret):
    assert masked(setting.format(secret)) == setting.format(MASK)
    assert masked(setting.format(MASK)) == setting.format(MASK)


@pytest.mark.parametrize(
    ("table", "secret"),
    [
        ("| User | Password |\n|---|:--|\n| ana | {0} |\n| ben | `{0}` |\n\n| a | b |", "letmein"),
        ("| **DB password** | Host |\r\n| --- | --- |\r\n| {} | db1 |\r\n", "tall horse \\| pin"),
        (" user | password\n------+---------\n ana  | {}\n(1 row)", "hunter2"),
        ('name,url,username,password\n"Shop, EU",x.org,ana,"{}"\nBank,y.org,ana,', "s3,cret"),
        ("User\tPassword\nana\t{}", "hunter2"),
        ("| Service | API key |\n|---|---|\n| maps | {} |\n| mail | see vault |", "a1b2c3d4e5"),
    ],
)
def test_a_column_under_its_heading(table, secret):
    assert masked(table.format(secret)) == table.format(MASK)
    assert masked(table.format(MASK)) == table.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "| Login | Password |\n|---|---|\n| SSO | no |\n| local | $DB_PASSWORD |\n| guest | - |",
        "| Model | Tokens | Password policy |\n|---|---|---|\n| small | 128000 | min12chars |",
        "connect(\n    user, password,\n    host, port_2,\n)",
        "The password is wrong, and the password reset page is slow.",
        "def log_in(password: str, token: Token) -> None:",
        "if password == expected: token = next(tokens)",
        "max_tokens=1000, sort_key=name, primary_key=True",
        'password = os.environ["PASSWORD"]; PASSWORD=$DB_PASSWORD; api_key=<your key>',
        "Unexpected token: identifier",
        "| Password | Description |\n| password | varchar(255) |\n| token | 100000 |",
        "cat password | base64",
        "Pass `password=` or set `PASSWORD_MIN_LENGTH=12`. The secret: keep it short",
        "Bearer authentication uses the task-force-management-plan",
        "hf_hub_download_with_retries and sk-learn-compatible-models",
        "http://localhost:8080/@ana and git@example.com:ana/site.git",
        "commit 4fcd340a1b2c3d4e5f60718293a4b5c6d7e8f901 fixes PROJ-1234",
        "A key starts with -----BEGIN PRIVATE KEY----- and is long.",
    ],
)
def test_ordinary_text_stays(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    "piece",
    [
        *("a", " ", "eyJ-", "://a:", "sk-", "password=", 'password="', "password=.", "password=;"),
        *(
            "token: ",
            "|password|",
            "a,password\n",
            'a,password\n"',
            "curl ",
            "Bearer ",
            "<password>",
            "-----BEGIN PRIVATE KEY-----",
            "password=\\",
        ),
    ],
)
def test_long_repetitions_are_got_through(piece):
    """A pattern that backtracked would take minutes here."""
    text = piece * (150_000 // len(piece))
    assert masked(f"{text}\n\npassword=hunter2").endswith(MASK)
