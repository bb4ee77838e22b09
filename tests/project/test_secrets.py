"""Whatever its name, a value is hidden unless it is plainly harmless."""

import json

import pytest

from mcplint.project.masking import masked_parts
from mcplint.project.secrets import Redactor, is_harmless, secrets_of


@pytest.mark.parametrize(
    ("value", "echo"),
    [
        ("Server=x;Pwd=hush-one;", "login with hush-one failed"),
        ('{"private_key": "BEGIN\\nhush-line\\nEND"}', "bad key: hush-line"),
        ("https://hooks.example/T1/hush0a1b2c3d4e5f", "POST /T1/hush0a1b2c3d4e5f"),
        ("db://me:hush%21@here/app", "password hush! refused"),
        ('a "hush" phrase', json.dumps('a "hush" phrase')),
        ("hush2", "got hush2"),
        ("/hushAb3dEf6hIj9/kLm", "got /hushAb3dEf6hIj9/kLm"),
    ],
)
def test_a_value_and_its_parts_are_hidden(value, echo):
    redact = Redactor(secrets_of(settings=[("ANY", value)]))
    assert redact(value) == "***"
    assert "hush" not in redact(echo)


@pytest.mark.parametrize(
    "value",
    ["/Users/me/My Notes", "./data/app.db", "http://localhost:8000", "${env:KEY}"],
)
def test_what_is_plainly_harmless(value):
    assert is_harmless(value)


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("npx -y @scope/server-files@1.2.0 /srv/notes", None),
        ("python3 -m my_server.main --transport stdio --no-banner", None),
        ("uvx mcp-server-git==0.6.2 dist/index.js https://example.com/mcp", None),
        ("serve --anything hush-one --other=hush-two", "serve --anything *** --other=***"),
        ("docker run -e DB=hush-one image", "docker run -e DB=*** image"),
        ("serve sk-hush0a1b2c3d4e5f", "serve ***"),
        ("serve pg://me:hush@db/app?key=hush-two", "serve pg://me:***@db/app?key=***"),
    ],
)
def test_a_command_keeps_its_names(words, shown):
    assert Redactor(secrets_of(command=words.split()))(words) == (shown or words)


def test_a_line_for_a_shell():
    redact = Redactor(secrets_of(command=["sh", "-c", "KEY='hush-one' serve --pin hush-two"]))
    assert "hush" not in redact("hush-one hush-two")


@pytest.mark.parametrize("value", ["admin", "1234", "ab", "/srv/notes"])
def test_a_plain_value_is_hidden_under_the_name_of_a_secret(value):
    text = f"tried {value}, in a table"
    for given in (
        {"settings": [("DB_PASSWORD", value)]},
        {"settings": [("DB", f"Server=x;Password={value};")]},
        {"settings": [("ACCOUNT", json.dumps({"apiKey": value}))]},
        {"command": ["serve", "--password", value]},
        {"command": ["serve", f"--api-key={value}"]},
        {"url": f"https://example.com/mcp?token={value}"},
    ):
        assert Redactor(secrets_of(**given))(text) == "tried ***, in a table", given


@pytest.mark.parametrize("value", ["otter", "4711"])
@pytest.mark.parametrize(
    "echo", ["with {}.", "db -p{}", "db://me:{}@here", "me/{}", "\\n{}\\n", "\x1b[31m{}\x1b[0m"]
)
def test_a_short_value_is_hidden_under_any_name(value, echo):
    for given in (
        {"settings": [("ANY", value)]},
        {"settings": [("DB", f"Server=x;Any={value};")]},
        {"command": ["serve", "--any", value]},
    ):
        assert Redactor(secrets_of(**given))(echo.format(value)) == echo.format("***"), given


def test_what_a_short_value_leaves_readable():
    settings = {"BRANCH": "main", "DB_PORT": "8080", "USER": "alice", "ANY": "Debug", "PWD": "/srv"}
    text = "alice: Debug of main.py in /srv/main/app, a domain that mainly uses 8080"
    assert Redactor(secrets_of(settings=[*settings.items(), ("PASSWORD", "")]))(text) == text


def test_a_quoted_configuration_hides_a_plain_password_but_not_a_variable():
    line = '"env": {"USER": "admin", "DB_PASS": "admin", "API_KEY": "${env:KEY}"}'
    start = line.rindex("admin")
    assert list(masked_parts(line)) == [(start, start + 5, "***")]
