"""When an entry is stale, and when it is not."""

import json
import shutil

import pytest

from memory.models import Entry
from snapshots.models import Tie
from snapshots.staleness import schedule, tokens
from tests.snapshots.staleness.conftest import CART
from tests.world import CODER, inside

BIG = CART + "".join(f"\n\ndef step_{n}(x):\n    return x * {n} + LIMIT\n" for n in range(80))


def stored(uid):
    schedule.catch_up()
    return Entry.objects.get(uid=uid).stale_reason


def test_a_change_marks_at_once_and_a_revert_clears(shop):
    listed, mentioned = shop.remember("Sums", "src/cart.py"), shop.remember("See src/cart.py.")
    other = shop.remember("See src/none.py and example.com")
    shop.change("30", "31")
    for uid in (listed, mentioned):
        assert shop.reason(uid) == stored(uid) == "src/cart.py has changed"
    assert shop.reason(other) is None
    assert shop.json("context", "list", "--file", "src/cart.py")[1]["id"] == mentioned
    shop.git("checkout", ".")
    assert shop.reason(listed) is None and not stored(listed)


@pytest.mark.parametrize(
    "symbol, old, new",
    [
        ("total", "item.price", "item.cost"),
        ("Cart::label", "A cart", "A  cart"),
        ("LIMIT", "30", "40"),
        ("ship", "    return order", "        return order"),
    ],
)
def test_a_symbol_goes_stale_with_its_own_code_alone(shop, symbol, old, new):
    uid = shop.remember("A fact", f"src/cart.py:{symbol}")
    shop.change('"""Baskets."""', "import os\n\n\ndef extra():\n    pass")
    assert shop.reason(uid) is None and "stale" not in shop.hook("session-start")
    shop.change(old, new)
    assert "has changed" in shop.reason(uid) and "stale: " in shop.hook("session-start", "other")


@pytest.mark.parametrize("named", ["src/cart.py", "src/cart.py:Cart"])
def test_reformatting_and_saving_differently_change_nothing(shop, named):
    uid = shop.remember("A fact", named)
    formatted = CART.replace("'", '"').replace("    ", "\t").replace("\n\n", "  \n\n\n")
    formatted = formatted.replace("(self, items)", "(\n\t\tself,\n\t\titems,\n\t)")
    for encoding in ("utf-8-sig", "utf-16"):
        shop.write("src/cart.py", formatted.replace("\n", "\r\n").encode(encoding))
        assert shop.reason(uid) is None


def test_a_change_of_one_byte_in_a_legacy_code_page_is_seen(shop):
    shop.write("src/old.py", b"NAME = 'caf\xe9'\n")
    uid = shop.remember("A fact", "src/old.py")
    shop.write("src/old.py", b'NAME = "caf\xe9"\r\n')
    assert shop.reason(uid) is None
    shop.write("src/old.py", b"NAME = 'caf\xe8'\n")
    assert shop.reason(uid) == "src/old.py has changed"


@pytest.mark.parametrize("how", ["git mv", "move", "copy and commit", "folder"])
def test_a_move_is_followed_and_so_is_the_way_back(shop, how):
    uids = [shop.remember("Whole", "src/cart.py"), shop.remember("Part", "src/cart.py:total")]
    start, new = shop.git("rev-parse", "HEAD").strip(), "basket.py"
    if how == "git mv":
        shop.git("mv", "src/cart.py", new)
    elif how == "move":
        (shop.repo / "src/cart.py").rename(shop.repo / new)
    elif how == "folder":
        uids.append(shop.remember("The code", "src"))
        (shop.repo / "src").rename(shop.repo / "lib")
        new = "lib/cart.py"
    else:
        shop.write(new, CART)
        (shop.repo / "src/cart.py").unlink()
        shop.commit()
    assert shop.json("context", "review") == []
    assert [Entry.objects.get(uid=uid).files for uid in uids[:2]] == [[new], [f"{new}:total"]]
    assert "Part" in shop.about_to_edit(new)
    shop.git("reset", "-q", "--hard", start)
    shop.git("clean", "-fdq")
    assert not any(map(stored, uids))
    assert Entry.objects.get(uid=uids[0]).files == ["src/cart.py"]


def test_a_move_with_an_edit_marks_only_what_the_edit_touched(shop):
    whole, part = shop.remember("See src/cart.py"), shop.remember("Part", "src/cart.py:total")
    shop.write("basket.py", CART.replace("30", "31"))
    (shop.repo / "src/cart.py").unlink()
    assert shop.reason(whole) == "basket.py (moved from src/cart.py) has changed"
    assert shop.reason(part) is None
    assert shop.json("context", "verify", whole)["tied_to"] == ["basket.py"]


def test_words_that_name_the_old_path_are_shown_with_the_new_one(shop):
    uid = shop.remember("Baskets are in ./src/cart.py")
    shop.remember("Listed", "src/cart.py:total")
    assert "now in" not in shop.run("context", "list")
    shop.git("mv", "src/cart.py", "basket.py")
    assert shop.json("context", "review") == [] and shop.reason(uid) is None
    told = [shop.run("context", "list"), shop.run("recall", "baskets"), shop.hook("session-start")]
    assert [said.count("its code is now in basket.py") for said in told] == [1, 1, 1]


def test_files_may_be_listed_with_commas_and_are_found_by_their_folder(shop):
    shop.write("a.x,b.y", "")
    shop.write("srcs/é.py", "")
    uid = shop.remember("Both", "src/cart.py:total, srcs/é.py")
    odd = shop.remember("One", "a.x,b.y")
    assert shop.json("context", "show", uid)["tied_to"] == ["src/cart.py:total", "srcs/é.py"]
    for path, found in (("src", [uid]), ("srcs/", [uid]), ("sr", []), ("a.x,b.y", [odd])):
        assert [entry["id"] for entry in shop.json("context", "list", "--file", path)] == found


def test_a_symbol_is_followed_to_another_file(shop):
    uid, gone = shop.remember("A", "src/cart.py:ship"), shop.remember("B", "src/cart.py:label")
    rest, _, ship = CART.partition("def ship")
    shop.write("src/cart.py", rest.replace("def label", "def title"))
    shop.write("src/post.py", f"import mail\n\n\ndef ship{ship}")
    assert not stored(uid) and Entry.objects.get(uid=uid).files == ["src/post.py:ship"]
    assert shop.reason(gone) == "src/cart.py:label is gone"


def test_a_twin_that_was_always_there_is_no_move(shop):
    shop.write("old/cart.py", CART)
    shop.commit()
    uid = shop.remember("A fact", "src/cart.py")
    (shop.repo / "src/cart.py").unlink()
    (shop.repo / "old/cart.py").touch()
    assert shop.reason(uid) == "src/cart.py is gone"
    assert not shop.json("context", "verify", uid)["stale"] and "no readable" in shop.warned


def test_a_move_is_followed_outside_git(shop):
    folder = shop.world.home / "plain"
    shop.write("a.py", CART, folder)
    uid = shop.remember("A fact", "a.py", cwd=folder)
    (folder / "a.py").rename(folder / "b.py")
    assert shop.json("context", "show", uid, cwd=folder)["files"] == ["b.py"]


def test_each_checkout_sees_its_own_code(shop):
    tree = shop.world.home / "feature"
    shop.git("worktree", "add", "-qb", "feature", tree)
    old = shop.remember("Thirty at most", "src/cart.py")
    shop.change("30", "40", top=tree)
    new = shop.remember("Forty at most", "src/cart.py", cwd=tree)
    assert [e["id"] for e in shop.json("context", "review", cwd=tree)] == [old]
    assert shop.reason(old) is None and not stored(old) and not stored(new)
    assert shop.reason(new) == "src/cart.py has changed in this checkout"
    shop.change("30", "40")
    shutil.rmtree(tree)
    assert stored(old) and not stored(new)
    assert {tie.checkout for tie in Tie.objects.all()} == {str(shop.repo)}


def test_a_mention_of_a_big_file_hangs_on_what_it_names(shop):
    shop.write("big.py", BIG)
    vague, exact = shop.remember("Steps are in big.py"), shop.remember("LIMIT in big.py is 30")
    listed = shop.remember("All of it", "big.py")
    shop.change("x * 7 ", "x * 8 ", "big.py")
    assert [bool(shop.reason(uid)) for uid in (vague, exact, listed)] == [False, False, True]
    shop.change("= 30", "= 31", "big.py")
    assert shop.reason(exact) == "big.py:LIMIT has changed"
    shop.write("big.py", "from steps import *\n")
    assert shop.reason(vague) == "big.py was largely rewritten"


def test_logs_and_mentions_in_the_user_pool_are_not_tied(shop):
    shop.remember("Edited src/cart.py", "src/cart.py", flags=["--kind", "diary"])
    shop.remember("Keep src/cart.py short", flags=["--user"])
    shop.run("context", "promote", shop.remember("Read src/cart.py first"))
    assert not Tie.objects.exists()


def test_only_new_words_a_repeat_or_verify_clear_a_mark(shop):
    uid = shop.remember("A fact", "src/cart.py")
    for number, words in enumerate(
        (
            ("context", "verify", uid),
            ("remember", "A fact"),
            ("context", "edit", uid, "--text", "A new fact"),
        )
    ):
        shop.change("LIMIT = ", "LIMIT = 1")
        assert shop.json("context", "edit", uid, "--add-tag", f"t{number}")["stale"]
        assert not shop.json(*words)["stale"] and not stored(uid)
    assert "verified by user" in shop.run("context", "history", uid)


def test_review_lists_all_that_waits_and_only_a_person_verifies_in_bulk(shop):
    agent = {"env": inside(CODER)}
    shop.remember("A fresh fact", "src/cart.py:ship")
    stale = shop.remember("Thirty", "src/cart.py:LIMIT", flags=["--pin"])
    waiting = [
        shop.remember("By an agent", **agent),
        shop.remember("Always rebase", flags=["--kind", "rule"], **agent),
    ]
    shop.change("30", "31")
    assert [e["id"] for e in shop.json("context", "review")] == [stale, *waiting]
    for words in (("review", "--verify"), ("verify", stale)):
        assert shop.json("context", *words, code=1, **agent)["error"] == "not_allowed"
    assert [e["id"] for e in shop.json("context", "review", "--verify")] == [stale]
    assert shop.json("context", "review", "--stale") == []


def test_what_is_not_found_is_said_and_nothing_is_lost(shop):
    uid = shop.remember("A fact", "src/cart.py:totl", "later.py")
    assert "Did you mean Cart.total" in shop.warned and "no readable later.py" in shop.warned
    shop.write("later.py", "x = 1\n")
    assert not stored(uid)
    shop.write("later.py", "x = 2\n")
    assert stored(uid) == "later.py has changed"


def test_no_path_leads_out_of_the_checkout(shop):
    outside = shop.world.home / "outside.py"
    outside.write_text("x = 1\n")
    (shop.repo / "link.py").symlink_to(outside)
    names = ["../outside.py", str(outside), "link.py", "link.py:x", "src/../../outside.py"]
    listed = json.dumps([{"text": f"See {name}", "files": [name]} for name in names])
    assert shop.json("context", "import", "-", stdin=listed)["imported"] == len(names)
    schedule.catch_up()
    assert not Tie.objects.exclude(digest="").exists()


def test_imports_and_distilled_decisions_are_tied(shop):
    shop.run("context", "import", "-", stdin="- Totals are in src/cart.py\n")
    shop.run("team", "on")
    shop.run("note", "We keep cents in src/cart.py", "--kind", "decision")
    shop.run("team", "distill")
    shop.change("30", "31")
    assert len(shop.json("context", "review", "--stale")) == 2


@pytest.mark.parametrize(
    "old, new, is_stale",
    [
        ('"""Baskets."""', '"""Carts, really."""\n# A note', False),
        ("    if order.paid:", "    # Why\n    if order.paid:  # and how", False),
        ("return order\n", "return order\n\n\ndef extra():\n    pass\n\nprint(extra())\n", False),
        ("    def label", "    @cache\n    def size(self):\n        pass\n\n    def label", False),
        ("LIMIT = 30", "import os\n\nLIMIT = 30", False),
        ("return order\n", "return order or None\n", True),
        ("return order\n", "return order\n    audit()\n", True),
        ("return order\n", "return order\nLIMIT = 50\n", True),
        ("return order\n", "return order\ndef ship():\n    pass\n", True),
        ("def ship", "@retry\ndef ship", True),
        ("def ship", "def send", True),
        ("class Cart:\n", "class Cart:\n    currency = 1\n", True),
    ],
)
def test_comments_and_additions_leave_a_file_as_it_was(shop, old, new, is_stale):
    uids = [shop.remember("Listed", "src/cart.py"), shop.remember("See src/cart.py")]
    shop.change(old, new)
    assert [bool(shop.reason(uid)) for uid in uids] == [is_stale] * 2
    assert bool(stored(uids[0])) is is_stale


@pytest.mark.parametrize(
    "path, before, after, is_stale",
    [
        ("A.java", "class A {\n int a() {}\n}", "class A {\n int a() {}\n int b() {}\n}", False),
        ("a.ts", "import {a} from 'a'\na()\n", "import {\n a,\n b,\n} from 'a'\na()\n", False),
        ("a.ts", "import {a} from 'a'\na()\n", "import {a} from 'b'\na()\n", True),
        ("a.yml", "a: 1\n", "a: 1\nb: 2\n", False),
        ("a.yml", "a:\n  - x\n", "a:\n  - x\n  - y\n", True),
        ("a.txt", "five", "five minutes", True),
        ("a.py", "", "x = 1\n", True),
    ],
)
def test_additions_are_told_from_changes_in_other_files(shop, path, before, after, is_stale):
    shop.write(path, before)
    uid = shop.remember("A fact", path)
    shop.write(path, after)
    assert bool(shop.reason(uid)) is is_stale


def test_a_hook_sees_through_a_comment_and_an_appended_function(shop):
    shop.remember("Whole", "src/cart.py")
    shop.remember("Part", "src/cart.py:ship")
    shop.change("    return order\n", "    # Done\n    return order\n\n\ndef extra():\n    pass\n")
    assert "stale" not in shop.hook("session-start")


def test_a_tie_taken_with_its_comments_still_holds(shop):
    uid = shop.remember("A fact", "src/cart.py")
    digest = tokens.digest(" ".join(tokens.of("cart.py", CART)))
    Tie.objects.update(baseline=None, digest=digest)
    shop.change("\n\n\n", "\n\n")
    assert shop.reason(uid) is None


@pytest.mark.parametrize("words", ["ship() posts it", "`ship` posts it", "The ship function posts"])
def test_a_name_without_a_path_is_watched_for_going(shop, words):
    uid = shop.remember(words)
    shop.write("src/use.py", "from cart import ship\nship(1, 2)\n")
    shop.change("order.paid", "order.is_paid")
    assert shop.reason(uid) is None
    shop.change("def ship", "def post")
    assert "stale: src/cart.py:ship is gone" in shop.hook("session-start")
    assert shop.reason(uid) == stored(uid) == "src/cart.py:ship is gone"
    shop.write("src/post.py", "def ship(order):\n    pass\n")
    shop.change("def post", "def mail")
    assert shop.json("context", "show", uid)["tied_to"] == ["src/post.py:ship"]


def test_a_name_that_is_defined_twice_or_elsewhere_is_not_tied(shop):
    shop.write("other.py", "def ship():\n    pass\n")
    uid = shop.remember("ship() and send() use os.path.total(), unlike Cart.label()")
    assert shop.json("context", "show", uid)["tied_to"] == ["src/cart.py:Cart.label"]


def test_paths_among_brackets_and_other_scripts_are_tied(shop):
    shop.write("app/(shop)/page.tsx", "x")
    uid = shop.remember("配置在@src/cart.py:total里 (app/(shop)/page.tsx), not app/(old)/page.tsx")
    tied = shop.json("context", "show", uid)["tied_to"]
    assert tied == ["src/cart.py:total", "app/(shop)/page.tsx"]


@pytest.mark.parametrize("form", ["md", "json"])
def test_a_mark_outlives_an_export_until_the_entry_is_verified(shop, form):
    uids = [shop.remember(name, f"src/cart.py:{name}") for name in ("LIMIT", "ship")]
    shop.change("30", "31")
    exported = shop.run("context", "export", "--format", form)
    for uid in uids:
        shop.run("context", "remove", uid)
    shop.run("context", "import", "-", stdin=exported)
    shop.change('"""Baskets."""', "")
    [stale] = shop.json("context", "review", "--stale")
    assert stale["stale_reason"] == "src/cart.py:LIMIT has changed"
    assert not shop.json("context", "verify", stale["id"])["stale"]
