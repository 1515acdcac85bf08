"""Fake secrets are built from pieces here, so that no scanner flags the repository."""

import random
import string
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.core.errors import AisquareError
from memory.core.redaction import redact


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX = "0123456789abcdef"
COMMIT = noise(40, HEX)
UUID = "3f2b8c1e-9d4a-4b7e-a1c5-6e8f0d2b4a79"
WORD = "hunter" + "2"
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
KEYS = [
    ("anthropic-key", "sk-" + "ant-api03-" + noise(40) + "_-" + noise(50)),
    ("openai-key", "sk-" + "proj-" + noise(100)),
    ("api-key", "sk-" + noise(48)),
    ("github-token", "gh" + "p_" + noise(36)),
    ("github-token", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("gitlab-token", "gl" + "pat-" + noise(20)),
    ("aws-key-id", "AK" + "IA" + noise(16).upper()),
    ("google-key", "AI" + "za" + noise(35)),
    ("slack-token", "xo" + "xb-1234567890-" + noise(24)),
    ("stripe-key", "sk_" + "live_" + noise(24)),
    ("npm-token", "npm_" + noise(36)),
    ("pypi-token", "pypi-" + "AgEI" + noise(70)),
    ("huggingface-token", "hf_" + noise(34)),
    ("sendgrid-key", "SG." + noise(22) + "." + noise(43)),
    ("twilio-key", "SK" + noise(32, HEX)),
    ("jwt", ".".join(["ey" + "J" + noise(20), "ey" + "J" + noise(40), noise(43)])),
    ("aisquare-token", "asq_" + noise(43)),
    ("token", "dp." + "pt." + noise(43)),
    ("token", "pscale" + "_pw_" + noise(43)),
    ("private-key", f"{BEGIN}\n{noise(64)}\n{noise(9)}=\n{END}"),
    ("private-key", f"{BEGIN}\\n{noise(64)}\\n{END}"),
    ("private-key", f"{BEGIN}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{noise(64)}\r\n{noise(30)}"),
]
# § stands for the secret.
PLACES = [
    "DB_PASSWORD=§",
    "export API_TOKEN='§' && make",
    "db:\n  password: § # local\n  port: 5432",
    '{"api_key": "§", "user": "ana"}',
    '{\\"clientSecret\\":\\"§\\"}',
    'password: str = "§"',
    "config['password'] = '§'",
    ":password => '§',",
    'connect(user="ana", password="§")',
    'os.environ.get("SECRET_KEY", "§")',
    "https://example.com/a?access_token=§&page=2",
    "Server=db;User Id=sa;Pwd=§;Timeout=3",
    "postgres://ana:§@db.example.com:5432/app",
    "redis://:§@localhost",
    "deploy --password § --force",
    "deploy --api-key=§",
    "curl -s -u ana:§ https://example.com",
    "curl example.com \\\n  --user ana:§",
    "mysql -u root -p§ app",
    "docker login -u ana -p §",
    "ENV DB_PASSWORD §",
    "<password>§</password>",
    "- name: DB_PASSWORD\n  value: §",
    "**Password:** §",
    "the password is §.",
    "the password for the staging database is §, I think",
    "log in with password § please",
    "CREATE USER ana IDENTIFIED BY '§';",
    "curl -H 'Authorization: Bearer §' example.com",
    '{"Authorization": "Basic §"}',
    "X-Api-Key: §",
    "app:§@tcp(db:3306)/shop",
    'sql.Open("mysql", "app:§@unix(/run/mysql.sock)/shop")',
    "sqlplus scott/§@orcl",
    "sqlplus -s scott/§",
    "expdp system/§ directory=dumps",
    "connect sys/§ as sysdba",
    "net user bo § /add",
    "echo § | sudo -S ls",
    "user admin, pass §",
    "jdbc:oracle:thin:scott/§@db:1521:orcl",
    "define('DB_PASSWORD', '§');",
    "define( 'DB_PASSWORD', '§' );",
    'props.put("password", "§")',
    'source.setPassword("§");',
    '#define WIFI_PASSWORD "§"',
    'char password[] = "§";',
    'storePassword "§"',
    'process.env.DB_PASSWORD || "§"',
    "pw: §",
    "the staging password is §",
    "Das Passwort ist §",
    "密码：§",
    "| password | § |",
    "| Host | User | Password |\n|---|---|---|\n| db | ana | `§` |\n",
    "sqlcmd -S db -U sa -P § -Q go",
    "mongosh -u ana -p § shop",
    "openssl rsa -passin pass:§ -in a",
    "db.example.com:5432:shop:ana:§",
    "echo 'ana:§' | chpasswd",
]
PASSWORDS = [WORD, "Zq7v" + "Fake91x", "Summer" + "2024!", "Tr0ub4dor" + "&3", "s3cr3t" + "_pw"]
PASSWORD_PLACES = [
    "login with admin / §",
    "creds: admin:§",
    "the credentials are root/§, then go on",
    "log in as admin with §",
    "the staging password is § for now",
    "Password for staging: §",
    "the password's §",
    "the db pass is §",
    "I changed the password to §.",
    "Password:\n§\nUser: ana",
    "Kennwort: §",
    "das Passwort für die Datenbank lautet §",
    "le mot de passe est §",
    "la contraseña es §.",
    "a senha é §",
    "пароль от базы: §",
    "数据库密码是§，不要提交",
    "パスワードは§です",
    "비밀번호는 §입니다",
    "İİ Şifre: §",
    "user,password\nana,§\n",
    "user\tpassword\nana\t§",
    " name | password\n------+---------\n ana  | §\n(1 row)",
    "| DB_PASSWORD | § | staging |",
    "ana:§@db.example.com:5432/shop",
    'requests.get(url, auth=("ana", "§"))',
    "smtp.login(user, '§')",
    'DriverManager.getConnection(url, "ana", "§")',
    'if password == "§":',
    "${DB_PASSWORD:-§}",
    "<td>Password</td><td>§</td>",
    "requirepass §",
    "htpasswd -bc users ana §",
]
KEPT = [
    "const token = base64Url2",
    "token = nextToken2; let password = input1;",
    "Design token: color-primary-500",
    '{"token": "spacing-2", "colorToken": "blue.500"}',
    "SECRET_KEY=test-secret-key API_TOKEN=dummy_token pytest",
    "the password is wrong. The password is mandatory. The password is case-sensitive.",
    "password hashing uses PBKDF2WithHmacSHA256 or Argon2id, since commit 1a2b3c4d",
    "the password reset broke on iPhone15, see PROJ-1234 and src/auth2/reset.py:40",
    "login fails with Auth0Provider on feature/login2, and login in app/v2beta1 too",
    "log in with Google and OAuth2",
    "Das Passwort ist mindestens 12-stellig. 密码使用SHA256加密",
    'fields = ("password", "password2"); t("password", "Password"); getpass("Password: ")',
    'get_secret("db-password"); form.get("password", "")',
    "| password | varchar(255) | not null |\n| token | base64 | sha256 |",
    "| Name | Password |\n|---|---|\n| ana | required |",
    "image: shop:build42@sha256:" + noise(64, HEX),
    "npm i alias@npm:left-pad2@1.3.0; scp a ana@db2:/tmp",
    "all tests pass: 12345678 rows",
    f"fixed in {COMMIT}, see {UUID} and sha256:{noise(64, HEX)}",
    f"cache_key={COMMIT} key: {UUID}",
    "the password must be 12 characters",
    "the password is 12 characters long and the password is sha256-hashed",
    "the password is stored in the vault",
    "password: required",
    "password: at least 8 characters",
    '"password": "Password is required"',
    "pass the --password flag, or use --password instead",
    'credentials: "same-origin", and the password is config/db2.yml',
    "max_tokens=4096 token_count: 12345678 max_token=4096",
    "token = get_token()",
    'token = "identifier"',
    "password=$DB_PASSWORD",
    "password: ${{ secrets.DB_PASSWORD }}",
    'password = os.environ["DB_PASSWORD"]',
    "apiKey: process.env.API_KEY,",
    "login(user=user, password=password)",
    "self.password = new_password",
    "def login(password: str, api_key: SecretStr) -> None:",
    "if password == other1:",
    "API_KEY=<your key> TOKEN=your-token-here SECRET=xxxxxxxx PASSWORD=********",
    "ANTHROPIC_API_KEY=sk-ant-...",
    "PASSWORD_FILE=/run/secrets/db PWD=/srv/app private_key: ~/.ssh/id_ed25519",
    "postgres://user:${PASSWORD}@db/app http://localhost:8000/@ana git@github.com:a/b.git",
    "Authorization: Bearer $TOKEN, or Bearer authentication",
    "task-management-and-scheduling-service-v2 npm_config_registry",
    "asq_a_very_long_name_of_some_test_case",
    f"keys start with {BEGIN} and end with {END}",
    "src/main/java/org/apache/hadoop/fs/s3a/S3AFileSystem.java",
    "127.0.0.1 0.0.0.0 ::1 items[1::2] 12:30:45 react@18.2.0 logo@2x.png 4111111111111112",
]


@pytest.mark.parametrize("place", ["use § now.", "KEY=§", '"a\\n§"', "\x1b[32m§", "密钥§。"])
def test_vendor_keys_are_replaced_by_their_kind(place):
    for kind, key in KEYS:
        assert redact(place.replace("§", key)) == place.replace("§", f"[redacted:{kind}]")


@pytest.mark.parametrize("place", PLACES)
def test_only_the_value_is_replaced(place):
    before, after = place.split("§")
    for secret in (WORD, noise(24), noise(32, HEX), noise(300)):
        result = redact(before + secret + after)
        kind = result.removeprefix(before + "[redacted:").removesuffix("]" + after)
        assert kind in ("password", "secret", "token", "authorization"), result
        assert redact(result) == result


@pytest.mark.parametrize("place", PASSWORD_PLACES)
def test_passwords_as_people_choose_them_are_found(place):
    for password in PASSWORDS:
        assert redact(place.replace("§", password)) == place.replace("§", "[redacted:password]")


@pytest.mark.parametrize(
    ("place", "secret", "kind"),
    [
        ("my password is §", "swordfish", "password"),
        ("The wifi password is §. Thanks", "correct-horse-battery", "password"),
        ("for the password on staging just use § today", PASSWORDS[1], "password"),
        ("use § as the password", PASSWORDS[1], "password"),
        ("§ is the root password", PASSWORDS[1], "password"),
        ("the staging password is §", "Zq7v." + "Fake91x", "password"),
        ("bot §", "1234567890:AA" + noise(33), "telegram-token"),
        ("| staging | admin | § |", PASSWORDS[1], "password"),
        ("the webhook secret is §.", PASSWORDS[1], "secret"),
        ("| API key | § |", noise(32), "secret"),
        ("try § again", "acme_live_" + noise(40), "api-key"),
        ("the password is §", "Xy7$" + "kq!9", "password"),
        ("POSTGRES_PASSWORD: §", "swordfish", "password"),
        ("password=§", "swordfish", "password"),
        ("run --password § now", "swordfish", "password"),
        ('passphrase = "§"', "correct horse battery staple", "password"),
        ("mysql://ana:§@db/app", "p@ss" + ":w0rd", "password"),
        ("mysql://ana:§@db/app", "ab/cd" + "#1", "password"),
        ("https://§@github.com/a/b", COMMIT, "token"),
        ("Cookie: §\nHost: a", "theme=dark; session=" + noise(20), "cookie"),
        ("AccountName=a;AccountKey=§;EndpointSuffix=b", noise(86) + "==", "azure-key"),
        ("https://hooks.slack" + ".com/services/§", "T01/B02/" + noise(24), "slack-webhook"),
        ("for AWS use §", noise(20) + "/" + noise(19), "aws-secret-key"),
        ("Authorization: Bearer §", noise(24, string.ascii_lowercase), "authorization"),
        ('password = "§"', "пароль", "password"),
        ("DB_PASSWORD=§", "Xy7(" + "abc", "password"),
        ("MAPS_KEY=§", noise(32, HEX), "secret"),
        ("my api key is §", noise(32), "secret"),
    ],
)
def test_secrets_are_known_by_their_surroundings(place, secret, kind):
    assert redact(place.replace("§", secret)) == place.replace("§", f"[redacted:{kind}]")


@pytest.mark.parametrize("text", KEPT)
def test_ordinary_text_is_kept_at_every_level(text):
    assert redact(text) == redact(text, "strict") == text


@pytest.mark.parametrize(
    ("place", "value", "kind"),
    [
        ("write to §.", "ana.b+x@example.co.uk", "email"),
        ("host §:22", "192.0.2.7", "ip-address"),
        ("host [§]", "2001:db8::7", "ip-address"),
        ("card §", "4111 1111 " + "1111 1111", "card-number"),
        ("/home/§/app", "ana", "user"),
        ("C:\\Users\\§\\app", "Ana Müller", "user"),
        ("blob §", noise(44), "high-entropy"),
    ],
)
def test_personal_data_goes_only_at_the_strict_level(place, value, kind):
    text = place.replace("§", value)
    assert redact(text) == text
    assert redact(text, "strict") == place.replace("§", f"[redacted:{kind}]")


def test_a_link_to_a_line_of_a_diff_is_kept():
    link = f"https://example.com/a/b/pull/1/files#diff-{noise(32, HEX)}R56"
    assert redact(link) == link


def test_off_keeps_everything_and_an_unknown_level_is_refused():
    assert redact(KEYS[0][1], "off") == KEYS[0][1]
    with pytest.raises(AisquareError, match="off, standard or strict"):
        redact("a", "strong")


def test_an_ordinary_prompt_compiles_no_pattern():
    code = (
        "import memory.core.redaction as r;"
        "r.redact('Fix this: the token refresh in src/session.py; it doesn\\'t pass 2 tests.');"
        "print(r.spans.compiled.cache_info().currsize)"
    )
    assert subprocess.check_output([sys.executable, "-c", code]) == b"0\n"


FRAGMENTS = [
    *(part for place in PLACES + PASSWORD_PLACES for part in place.split("§")),
    *(key for _, key in KEYS),
    *(WORD, noise(40), "a@b.io", "192.0.2.7", "/home/", *" \n\"':=@\0\ud800"),
]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8), st.sampled_from(["standard", "strict"]))
def test_redacting_twice_changes_nothing_more(fragments, level):
    once = redact("".join(fragments), level)
    assert redact(once, level) == once
