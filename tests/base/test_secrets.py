"""Masking. The credentials are made up, and put together here so that scanners pass over them."""

import pytest

from agidb._base.secrets import MASK, masked, masked_credentials

RANDOM = "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1A2"
PREFIXES = (
    *("sk-", "sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_", "glpat-", "xoxb-", "hf_"),
    *("sk_live_", "npm_", "pypi-", "AIza", "ya29.", "agidb_", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOjF9."),
    *("gsk_", "xai-", "nvapi-", "shpat_", "dop_v1_", "SG.", "hvs.", "whsec_", "123456789:AA"),
)


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("setting", ["Use {}.", '"{}"', "密钥是{}吗", "a\\n{} b", "({})"])
def test_issued_tokens(prefix, setting):
    assert masked(setting.format(prefix + RANDOM)) == setting.format(MASK)
    assert masked_credentials(setting.format(prefix + RANDOM)) == (setting.format(MASK), 1)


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
    assert masked_credentials(text) == (text, 0)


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
        *("?password=", "?password=.", "Authorization: ", "authorization: basic .", "N-", "1-"),
        *("-----BEGIN PRIVATE KEY-----" + "A" * 16, "Private-Lines: 1\n", "Nn_", "/sk-aB1", "://"),
    ],
)
def test_long_repetitions_are_got_through(piece):
    """A pattern that backtracked would take minutes here."""
    text = piece * (150_000 // len(piece))
    assert masked(f"{text}\n\npassword=hunter2").endswith(MASK)


@pytest.mark.parametrize(
    ("setting", "secret"),
    [
        ("postgres://ana:{}@db.example.com:5432/shop", "p@ss%2Fw0rd"),
        ("amqp://ana:{}@queue", "swordfish"),
        ("jdbc:mysql://db/shop?user=ana&password={}&ssl=true", "swordfish"),
        ("Server=db;Uid=ana;Pwd={};", "swordfish"),
        ("https://example.com/v1?api_key={}.", "4fcd340a1b2c3d4e"),
        ("https://{}@example.com/site.git", RANDOM),
        ("curl -H 'Authorization: Bearer {}' x", "abc123"),
        ('headers["Authorization"] = "Basic {}"', "YW5hOmh1bnRlcjI="),
        ('"{{\\"Authorization\\": \\"Token {}\\"}}"', "9944b09199c62bcf"),
        ("send Bearer {}.", RANDOM),
        ("X-Api-Key: {}", RANDOM),
        ("Bearer {}", "12345678-e29b-41d4-a716-446655440000"),
        ("aws_secret_access_key = {}", "wJalr/K7MDENG/" + RANDOM),
        ("AccountName=a;AccountKey={};", RANDOM * 2 + "=="),
        ("id {} in use", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("https://api.telegram.org/bot{}/getMe", "123456789:AA" + RANDOM),
        ("next=%2Fa%3Ftoken%3D{}", "ghp_" + RANDOM),
        ("\x1b[32m{}\x1b[0m", "ghp_" + RANDOM),
        (
            "{} and the rest",
            f"-----BEGIN EC PRIVATE KEY-----\n{RANDOM}\nab==\n-----END EC PRIVATE KEY-----",
        ),
        (
            '{{"private_key": "{}\\n"}}',
            f"-----BEGIN PRIVATE KEY-----\\n{RANDOM}\\n-----END PRIVATE KEY-----",
        ),
        ("{}\nIt is cut short. Why?", f"-----BEGIN OPENSSH PRIVATE KEY-----\n{RANDOM}\n{RANDOM}"),
    ],
)
def test_machine_credentials(setting, secret):
    assert masked_credentials(setting.format(secret)) == (setting.format(MASK), 1)
    for tagged in (False, True):
        once, _ = masked_credentials(setting.format(secret), tagged=tagged)
        assert masked_credentials(once) == (once, 0)


@pytest.mark.parametrize(
    "text",
    [
        "The gate code is 4471, and the wifi password is sunflower22",
        "password: hunter2, PIN=1234, my locker key is 88-12-40",
        "550e8400-e29b-41d4-a716-446655440000 has sha256 " + "9f86d081884c7d65" * 4,
        "Branch sk-fix-4fcd340a-login-page-2 of sk-learn-compatible-models-v2",
        "npm_package_devDependencies, hf_hub_download_v2_options, agidb_backup_20260101T1200",
        "The ring bearer responsibilities are few",
        "Prior authorization: basic plan. Authorization: AUTH-2024-99812",
        "Send Authorization: Bearer YOUR_API_KEY, or ?api_key=YOUR_KEY, or Bearer $TOKEN",
        "postgres://ana:${DB_PASSWORD}@db and ssh://deploy-service-account-2@host",
        "http://[::1]:8080/@ana, http://localhost:${PORT}/@vite, docker://alpine:3.18@sha256:ab",
        "Join at https://zoom.us/j/123456789?pwd=" + RANDOM,
        "data:image/png;base64," + RANDOM * 3 + "/AIza" + RANDOM,
        f"-----BEGIN CERTIFICATE-----\n{RANDOM}\n-----END CERTIFICATE-----",
        "From -----BEGIN PRIVATE KEY----- in /usr/local/share/keys to -----END PRIVATE KEY-----",
    ],
)
def test_what_is_no_machine_credential_stays(text):
    assert masked_credentials(text) == (text, 0)
