import posixpath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from snapshots.staleness import comments, mentions, tokens


@pytest.mark.parametrize(
    "path, one, other",
    [
        ("a.py", "from a import b, c", "from a import (\n    b,\n    c,\n)"),
        ("a.py", "if a and b:\n  go()", "if (\n    a\n    and b\n):\n    go()"),
        ("a.py", "x = 'it\\'s (' # don't\ny = 1", "x = \"it's (\"  # don't\n\ny=1"),
        (
            "a.py",
            "for a, b in (1, 2):\n  yield a",
            "for (\n  a,\n  b,\n) in (\n  1, 2\n):\n  yield (a)",
        ),
        ("a.ts", "f({a:'x'})", 'f({\n  a: "x",\n});'),
        ("a.go", "// one two\n// three\nfunc f(){}", "// one\n// two three\nfunc f() {\n}"),
        ("a.md", "one two\nthree", "one\ntwo three"),
    ],
)
def test_what_a_formatter_does_is_no_change(path, one, other):
    assert tokens.of(path, one) == tokens.of(path, other)


@pytest.mark.parametrize(
    "path, one, other",
    [
        ("a.py", "if a:\n  b()\nc()", "if a:\n  b()\n  c()"),
        ("a.py", "x = (\n  a + b\n) * c", "x = a + b * c"),
        ("a.py", "x = ', '", "x = ','"),
        ("a.py", "x = 1", "# x = 1"),
        ("a.py", "f((a, b))", "f(a, b)"),
        ("a.py", "x = a == (b or c)", "x = a == b or c"),
        ("a.js", "go()", "// go()"),
        ("a.yml", "a:\n  b: 1", "a:\nb: 1"),
        ("a.c", "int ab", "int a b"),
    ],
)
def test_what_changes_the_meaning_is_a_change(path, one, other):
    assert tokens.of(path, one) != tokens.of(path, other)


@given(st.text("ab =(){}[],;:'\"#/*\\\t\n\x01"), st.sampled_from(["a.py", "a.ts", "a.c", "a"]))
def test_any_text_has_tokens_which_blank_lines_before_it_leave_alone(source, path):
    assert tokens.of(path, source) == tokens.of(path, f"\n\n{source}")


THERE = [
    *("src", "src/a.py", "a.py", "app", "app/(shop)/cart/page.tsx", "app/[id]/e.tsx", "Makefile"),
    *("app/@modal/page.tsx", "page.tsx", "文档/说明.md", "[...all].ts", "src/__init__.py"),
]


@pytest.mark.parametrize(
    "words, found",
    [
        (
            "See (src/a.py), app/[id]/e.tsx:12 and the Makefile.",
            "src/a.py app/[id]/e.tsx:12 Makefile",
        ),
        ("(in app/(shop)/cart/page.tsx).", "app/(shop)/cart/page.tsx"),
        (
            "@src/a.py and app/@modal/page.tsx's [...all].ts",
            "src/a.py app/@modal/page.tsx [...all].ts",
        ),
        ("配置在src/a.py里，另见文档/说明.md。", "src/a.py 文档/说明.md"),
        ("設定はsrc/a.py:totalとa.pyにある", "src/a.py:total a.py"),
        ("src/a.py에서 Makefile을", "src/a.py Makefile"),
        ("[it](src/a.py#L3) **a.py** _src/__init__.py_", "src/a.py#L3 a.py src/__init__.py"),
        ("--file=src/a.py:Cart::total(items), a.py(12,3)", "src/a.py:Cart::total a.py"),
        ("All of src/. And app/*.tsx", "src/. app/"),
        ("https://x.io/src/a.py?f=a.py lib/src/a.py src/a.py.bak src/gone.py", ""),
        ("app/(old)/page.tsx app/@page.tsx src/说明.md 在src/gone.py里", ""),
    ],
)
def test_paths_are_found_among_punctuation(words, found):
    paths = mentions.paths_in(words, lambda path: posixpath.normpath(path) in THERE)
    assert paths == [path.rstrip(".") for path in found.split()]


def test_a_quoted_path_may_hold_spaces():
    assert mentions.paths_in("See `b c/d.md`", lambda _: False) == ["b c/d.md"]


def test_names_are_words_that_can_only_be_code():
    words = (
        "`total` calls Cart::add(x), get_user and getUser; the charge function has file(s). "
        "Not the API, src/my_file/a.py or https://x.io/a_b. 用send_mail发"
    )
    found = ["total", "Cart.add", "get_user", "getUser", "charge", "send_mail"]
    assert mentions.symbols_in(words) == found


@pytest.mark.parametrize(
    "path, code, is_comment",
    [
        ("a.py", "x = 1 # {}", True),
        ("a.py", 'def f():\n    """{}"""\n    go()', True),
        ("a.py", 'q = """{}"""', False),
        ("a.py", 'run(\n    """{}"""\n)', False),
        ("a.py", 'x = "# {}"', False),
        ("a.ts", "go() // it's {}\n/* {} */", True),
        ("a.ts", "u = `a // {}`", False),
        ("a.css", "a: url(http://{})", False),
        ("a.go", "//go:build {}", False),
        ("a.c", "q = '\"'; // {}", True),
        ("a.yml", "a: don't # {}", True),
        ("a.yml", "a: page#{}", False),
        ("a.sh", "#!/bin/{}", False),
        ("Dockerfile", "# {}\nFROM a", True),
        ("a.sql", "select 1 -- {}", True),
        ("a.md", "# {}", False),
    ],
)
def test_only_comments_are_taken_out(path, code, is_comment):
    one, other = (comments.without(path, code.replace("{}", word)) for word in ("one", "other"))
    assert (one == other) is is_comment
