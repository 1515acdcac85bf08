"""A diff shows what the commit changes, says what it cannot show, and gives no secret away."""

import random

import pytest

from bus.fleet.review import diffs
from memory.core.errors import AisquareError

LONG = "".join(f"line {number}\n" for number in range(30))
KEY_BODY = ["MIIEowIBAAKCAQEA" + f"{number:02}xY" * 12 for number in range(20)]


def pem(body):
    edge = "-----{} RSA PRIVATE " + "KEY-----"
    return "\n".join([edge.format("BEGIN"), *body, edge.format("END"), "after\n"])


def diff_of(shop, before, after):
    """Give the files of a task that turns `before` into `after`, by path. Values may be bytes."""

    def put(files):
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            (shop.repo / name).unlink() if data is None else (shop.repo / name).write_bytes(data)
        shop.git("add", "-A")
        shop.git("commit", "-qm", "Work", "--allow-empty")
        return shop.head()

    ends = {"base": put(before), "commit": put(after)}
    task = shop.done({})
    task.code |= ends | {"files": dict.fromkeys(after, "")}
    return task, {file.path: file for file in diffs.read(task).files}


def changes(file):
    return [(line.old, line.new, line.text) for line in file.lines if line.kind != "same"]


def test_each_kind_of_file(shop):
    before = {"old name": LONG, "gone": "x\n", "dos": "a\nb\n", "wide": "a\nb\n".encode("utf-16")}
    after = {
        "old name": None,
        "néw [name]*": LONG.replace("line 9\n", "nine\n"),
        "gone": None,
        "dos": "a\r\nb\r\n",
        "wide": "a\nc\n".encode("utf-16"),
        "latin": b"caf\xe9\n",
        "picture": b"\x89PNG\0\0",
        "huge": "x\n" * diffs.FILE_BYTES,
        "minified": "x " * diffs.LINE_CHARS,
        ".gitattributes": "hidden -diff\n",
        "hidden": "diff --git a/old/0 b/new/0\n@@ -1 +1 @@\nok\u202e\n",
    }
    _, files = diff_of(shop, before, after)
    renamed = files["néw [name]*"]
    assert (renamed.status, renamed.old_path) == ("renamed", "old name")
    assert changes(renamed) == [(10, None, "line 9"), (None, 10, "nine")]
    assert (files["gone"].status, changes(files["gone"])) == ("deleted", [(1, None, "x")])
    assert (files["dos"].lines, "line endings" in files["dos"].notes[0]) == ([], True)
    assert changes(files["wide"]) == [(2, None, "b"), (None, 2, "c")]
    assert changes(files["latin"]) == [(None, 1, "caf\\xe9")]
    assert changes(files["hidden"])[1:] == [(None, 2, "@@ -1 +1 @@"), (None, 3, "ok‹U+202E›")]
    assert files["picture"].warnings == ["Binary: 6 bytes."]
    assert files["huge"].warnings == ["Too large to show: 2,097,152 bytes."]
    assert files["minified"].warnings == ["Lines are cut at 2,000 characters."]


def test_a_secret_is_hidden_even_if_the_hunk_has_only_its_middle(shop):
    changed = [*KEY_BODY[:10], KEY_BODY[10].swapcase(), *KEY_BODY[11:]]
    token = "ghp_" + "a1B2" * 9
    _, files = diff_of(shop, {"key": pem(KEY_BODY)}, {"key": pem(changed), "env": f"T={token}\n"})
    for file in files.values():
        assert "secret" in file.warnings[0]
        assert not any(
            word in line.text.lower() for line in file.lines for word in ("miie", "a1b2")
        )


def test_pages_hold_every_change_once(shop, monkeypatch):
    pick = random.Random(1)
    versions = [
        {f"f{n}": "".join(pick.choices(["a\n", "b\n", "\n", "- c\n"], k=40)) for n in range(9)}
        for _ in "ab"
    ]
    monkeypatch.setattr(diffs, "PAGE_LINES", 100)
    task, first = diff_of(shop, *versions)
    files = list(first.values())
    assert len(files) < 9
    while len(files) < 9:
        files += diffs.read(task, len(files)).files
    assert [file.path for file in files] == list(versions[1])
    for file in files:
        lines = versions[0][file.path].splitlines()
        removed = {line.old for line in file.lines if line.kind == "removed"}
        lines = [line for number, line in enumerate(lines, 1) if number not in removed]
        for line in file.lines:
            lines[(line.new or 1) - 1 : (line.new or 1) - 1] = [line.text] * (line.kind == "added")
        assert lines == versions[1][file.path].splitlines()


@pytest.mark.parametrize(
    ("code", "said"),
    [({"commit": "f" * 40}, "another machine"), ({"base": "--output=x"}, "No change")],
)
def test_code_that_cannot_be_read_here(shop, code, said):
    task = shop.done({"a": "a"})
    task.code |= code
    with pytest.raises(AisquareError, match=said):
        diffs.read(task)
