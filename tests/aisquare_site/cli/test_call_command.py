"""Commands behave as Django's own do under `call_command`."""

import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from aisquare_site.cli import catalog

pytestmark = pytest.mark.usefixtures("store")


def output(*args, **options):
    call_command(*args, stdout=(out := StringIO()), **options)
    return out.getvalue()


def data(*args, **options):
    return json.loads(output(*args, json=True, **options))


def test_the_given_streams_capture_everything(store, capsys):
    said, err = output("remember", "Use tabs", stderr=StringIO()), StringIO()
    assert "Remembered" in said
    assert output("context", "list") == store.run("context", "list").stdout
    assert output("wiki", "list", stderr=err) == ""
    assert "wiki new" in err.getvalue()
    assert capsys.readouterr() == ("", "")


def test_without_streams_it_prints(capsys):
    call_command("remember", "Use tabs")
    assert "Remembered" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"tag": ["a", "b"]}, {"tags": ["a", "b"]}),
        ({"tag": "one"}, {"tags": ["one"]}),
        ({"tags": ["a", "b"]}, {"tags": ["a", "b"]}),
        ({"user": True}, {"pool": "user"}),
        ({"user": False}, {"pool": "project"}),
        ({"pool": "user"}, {"pool": "user"}),
        ({"pool": None, "title": None}, {"pool": "project"}),
        ({"pin": True, "why": "--force failed"}, {"pinned": True, "why": "--force failed"}),
    ],
)
def test_options_are_keywords(options, expected):
    assert expected.items() <= data("remember", "Use tabs", **options).items()


def test_keywords_go_to_the_subcommand_that_is_named():
    entry = data("remember", text="--force", pin=True)
    assert entry["text"] == "--force"
    assert not data("context", "edit", entry["id"], pin=False)["pinned"]
    output("team", "on")
    task = data("task", "add", title="Wire auth", priority=2)
    # `title` is also the required argument of `task add`.
    assert data("task", "edit", task["id"], title="Wire login")["title"] == "Wire login"
    assert data("task", "block", task["id"], reason="No key")["status"] == "blocked"
    output("wiki", "new", "Rates", body="One")
    assert data("wiki", "edit", "Rates", body="Two", if_rev=1)["revision"] == 2


@pytest.mark.sqlite
def test_a_subcommand_may_be_implied(tmp_path):
    (file := tmp_path / "all.zip").write_text("Not a backup")
    assert data("backup", file, force=True)["path"] == str(file)
    assert data("skills") == data("skills", "list")


def test_verbosity_0_is_quiet():
    assert output("remember", "Use tabs", verbosity=0, no_color=True, skip_checks=True) == ""


@pytest.mark.parametrize(
    ("args", "options", "code", "message"),
    [
        (["context", "show", "ffffff"], {}, 1, "ffffff"),
        (["context", "list"], {"limit": 0}, 2, "whole number"),
        (["context", "nonsense"], {}, 2, "no command"),
        (["task"], {}, 2, "Name a command"),
        (["export"], {"check": True}, 1, "exited with code 1"),
        (["export"], {"budget": 99}, 2, "from 100 to 250,000 tokens"),
    ],
)
def test_a_failure_raises_with_its_exit_code(args, options, code, message):
    output("remember", "Use tabs")
    with pytest.raises(CommandError, match=message) as raised:
        output(*args, **options)
    assert raised.value.returncode == code


def test_the_error_code_is_on_the_cause():
    with pytest.raises(CommandError) as raised:
        output("context", "show", "ffffff")
    assert raised.value.__cause__.code == "not_found"


@pytest.mark.parametrize("options", [{"colour": True}, {"add_tag": "x"}, {"pool": "all"}])
def test_an_unknown_keyword_is_a_type_error(options):
    with pytest.raises(TypeError, match=next(iter(options))):
        output("context", "list", **options)


def test_every_command_gives_its_help():
    for name in catalog.NAMES:
        assert output(name, "--help").startswith(f"usage: aisquare {name}")
