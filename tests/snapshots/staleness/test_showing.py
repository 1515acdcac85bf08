"""Where marks are shown, and what an agent is told before an edit."""

from pathlib import Path

from memory.models import Entry
from snapshots.staleness import schedule
from tests.snapshots.staleness.conftest import Shop
from tests.world import OTHER_CODER, wait_until

MARK = "stale: src/cart.py has changed"


def test_a_stale_entry_is_marked_and_comes_later_everywhere(shop):
    shop.remember("Discount coupons expire monthly")
    shop.remember("Discount coupons arrive weekly", "src/cart.py")
    shop.change("30", "31")
    for said in (
        shop.run("context", "search", "discount coupons"),
        shop.run("recall", "discount coupons"),
        shop.run("context", "preview"),
        shop.hook("session-start"),
        shop.hook(
            "user-prompt-submit", OTHER_CODER, prompt="when do discount coupons expire or arrive"
        ),
    ):
        assert said.index("monthly") < said.index(MARK) < said.index("weekly")
    assert MARK in shop.run("context", "list")
    assert "monthly" in shop.run("context", "search", "discount", "-n", "1")
    assert not Entry.objects.filter(stale_reason__gt="").exists(), "showing only reads"
    shop.run("project", "onboard", "--refresh")
    assert Entry.objects.filter(stale_reason__gt="").count() == 1


def test_an_agent_is_told_once_and_again_after_compaction(shop):
    shop.hook("session-start", source="startup")
    uid = shop.remember("Totals are cents", "src/cart.py:total")
    shop.remember("Nothing here imports Django", "src")
    shop.remember("About another file", "other.py")
    shop.run("context", "remove", shop.remember("Removed", "src/cart.py"))
    said = shop.about_to_edit()
    assert said.index("Totals are cents") < said.index("Django")
    assert "another" not in said and "Removed" not in said
    assert shop.about_to_edit() == shop.about_to_edit("src/new.py") == ""
    assert "tied to src/cart.py:total" in shop.run("why")
    assert shop.json("why")["edits"][0]["entry_ids"][0] == uid
    assert shop.about_to_edit(session="unknown") and not shop.about_to_edit(session="unknown")
    assert shop.about_to_edit(agent_id="subagent")
    shop.hook("session-start", source="compact")
    assert "Totals are cents" in shop.about_to_edit()


def test_many_entries_stay_within_the_budget_and_do_not_drip(shop):
    notes = "".join(f"- Fact {n} of src/cart.py {'word ' * 50}\n" for n in range(60))
    shop.run("context", "import", "-", stdin=notes)
    said = shop.about_to_edit()
    assert len(said.encode()) <= 1_500 and "Left out" in said
    assert shop.about_to_edit() == ""


def test_nothing_is_due_while_the_code_rests(shop):
    shop.remember("A fact", "src/cart.py", "missing.py")
    shop.change("30", "31")
    assert len(schedule.projects_due()) == 1
    schedule.catch_up()
    assert not schedule.projects_due()


def test_a_turn_wakes_the_worker_and_the_resident_parses_nothing(store):
    shop = Shop(store)
    store.start_resident()
    uid = store.remember("Totals are cents", "--file", "src/cart.py:total")
    store.start()
    shop.change("item.price", "item.cost")
    assert store.json("context", "show", uid)["stale"] and "stale: " in store.start(OTHER_CODER)
    store.hook("stop", env={"AISQUARE_WORKER": "1"})
    wait_until(lambda: Entry.objects.get().stale_reason)
    for resident in store.residents():
        assert "tree_sitter" not in Path(f"/proc/{resident.pid}/maps").read_text()
    # Without its store the worker leaves at once.
    store.database.unlink()
