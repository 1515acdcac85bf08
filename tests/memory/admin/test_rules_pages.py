"""Rules in the admin, and what is shown wherever one is judged."""

import pytest
from django.urls import reverse

from memory.core import caller
from memory.models import Entry
from memory.rules import enforcement, services
from memory.rules.models import Conflict, Rule
from tests.memory.accounts.cast import HOST, Team
from tests.memory.admin.desk import AGENT, PERSON, url

LONG = "Never push to main. " + "It is protected. " * 200 + "EXCEPT for a release."
ENFORCE = "/admin/rules/rule/enforce/"


def add(desk, text, by=PERSON, pool="project", **triggers):
    return services.add(by, desk.place, text, pool=pool, **triggers).entry


def stored(entry):
    return Rule.of(Entry.objects.get(pk=entry.pk)).attributes()


def is_enforced():
    caller.current().state.config = None
    return enforcement.is_enforced()


def test_a_rule_is_added_with_its_globs_and_block_and_enforced(desk):
    typed = {"on_command": "git push *\r\n\r\nnpm {i,ci}", "on_path": "gen/**", "blocks": "on"}
    listed = desk.submit(desk.get(url(Rule, "add")), text="Ask first", tags="git", **typed)
    [entry] = listed.rows
    assert (entry.kind, entry.status, entry.tags, entry.revision) == ("rule", "active", ["git"], 1)
    assert stored(entry) == {
        "category": None,
        "on_command": ["git push *", "npm {i,ci}"],
        "on_path": ["gen/**"],
        "blocks": True,
    }
    assert "Enforcement is off, so it is only shown" in listed.text
    assert "1 blocking rule refuses" in desk.post(ENFORCE, {"to": "on"}).text and is_enforced()
    assert "Enforcement is on" in desk.get(reverse("admin:index")).text
    assert desk.client.get(ENFORCE, {"to": "off"}).status_code == 405 and is_enforced()
    assert "no call is refused" in desk.post(ENFORCE, {"to": "off"}).text and not is_enforced()


def test_plain_rules_are_listed_and_can_be_given_globs_and_lose_them(desk):
    entry, _ = add(desk, "Answer in English"), desk.remember("Prices are cents")
    listed = desk.get(url(Rule))
    assert listed.rows == [entry] and "1 rule " in listed.text
    desk.submit(desk.get(url(entry)), on_path="docs/**", blocks="on", category="Docs")
    assert desk.get(url(Rule), effect="blocks").rows == [entry]
    desk.submit(desk.get(url(entry)), text="Write in English")
    assert stored(entry)["on_path"] == ["docs/**"] and stored(entry)["category"] == "docs"
    desk.submit(desk.get(url(entry)), on_path="", blocks=[])
    assert desk.get(url(Rule), effect="briefed").rows == [entry]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"blocks": "on"}, "Give a command or path glob"),
        ({"on_path": "/"}, "names nothing"),
        ({"on_path": "gen/**", "kind": "note"}, "Only a rule has globs"),
    ],
)
def test_a_refused_rule_saves_nothing_and_keeps_what_was_typed(desk, typed, said):
    entry = add(desk, "Answer in English")
    for address in (url(Rule, "add"), url(entry)):
        back = desk.submit(desk.get(address), text="Ask first", **typed)
        assert said in back.text and back.values["text"] == ["Ask first"]
    assert [one.text for one in Entry.objects.all()] == ["Answer in English"]


def test_every_page_that_judges_a_rule_shows_its_words_pool_and_effect(desk):
    old = add(desk, "Push to main", pool="user", on_path=["gen/**"], blocks=True)
    new = add(desk, LONG, AGENT, on_command=["git push *"])
    conflict, _ = Conflict.objects.get_or_create(old=old, new=new, defaults={"kind": "contradicts"})
    of_both = [desk.get(url(model)) for model in (Entry, Rule, Conflict, conflict)]
    of_both += [desk.act("merge", old, new), desk.act("merge", conflict)]
    for page in [*of_both, desk.get(url(Entry), review="waiting"), desk.get(url(new))]:
        assert LONG in page.text and f"Pool project {desk.project.name}" in page.text, page.address
        assert "Once approved: Shown at" in page.text and "command git push *" in page.text
    for page in of_both:
        assert "Pool user pool" in page.text and "Blocks these calls" in page.text, page.address
        assert "path gen/**" in page.text


def test_globs_that_came_after_the_page_was_drawn_are_not_approved(desk):
    rule = add(desk, "Run the tests", AGENT)
    queue = desk.get(url(Entry), review="waiting")
    services.configure(AGENT, rule, on_command=["never-run"])
    done = desk.submit(queue, action="approve", index=0, _selected_action=rule.pk)
    assert "was changed meanwhile" in done.text and done.rows[0].status == "proposed"


@pytest.mark.parametrize(("choice", "globs"), [("pass", ["npm *"]), ("end", [])])
def test_settling_against_a_blocking_rule_asks_what_becomes_of_the_block(desk, choice, globs):
    add(desk, "Use npm", on_command=["npm *"], blocks=True)
    new = add(desk, "Use pnpm, not npm")
    asked = desk.act("replace", Conflict.objects.get())
    assert "required" in desk.submit(asked).text and Entry.objects.active().count() == 2
    desk.submit(asked, blocks=choice)
    assert list(Entry.objects.active()) == [new]
    assert (stored(new)["on_command"], stored(new)["blocks"]) == (globs, bool(globs))


def test_a_conflict_is_not_settled_from_a_page_drawn_before_a_change(desk):
    add(desk, "Use npm")
    add(desk, "Use pnpm, not npm")
    conflict = Conflict.objects.get()
    listed, merging = desk.get(url(Conflict)), desk.act("merge", conflict)
    add(desk, "Use npm")
    conflict = Conflict.objects.get()
    services.configure(PERSON, conflict.old, category="tools")
    done = desk.submit(listed, action="replace", index=0, _selected_action=conflict.pk)
    back = desk.submit(merging, text="Use yarn", _selected_action=conflict.pk)
    assert "changed meanwhile" in done.text and "changed meanwhile" in back.text
    assert Entry.objects.active().count() == 2
    desk.submit(desk.act("merge", conflict), text="Use yarn")
    assert [entry.text for entry in Entry.objects.active()] == ["Use yarn"]


def test_a_pin_says_whose_sessions_get_it(desk):
    entry = desk.remember("Prices are cents", pinned=True)
    assert f"briefing of every session in {desk.project.name}." in desk.get(url(entry)).text


def test_the_queue_is_counted_as_it_would_be_listed(desk):
    file = desk.world.repo / "prices.py"
    file.write_text("x = 1\n")
    desk.remember("Prices are cents", files=[file.name])
    file.write_text("x = 2\n")
    assert "Review queue (1)" in desk.get(reverse("admin:index")).text


def test_on_a_team_server_globs_take_an_admin_and_the_switch_takes_the_host(store):
    team = Team(store)
    typed = {"text": "Ask first", "kind": "rule", "project": team.shop, "on_path": "gen/**"}
    for name in ("rita", "wendy", "adam"):
        assert not Entry.objects.exists()
        client = team.browser(name)
        client.post(url(Entry, "add"), typed | {"blocks": "on"})
        said = client.post(ENFORCE, {"to": "on"}, follow=True).content.decode()
        assert "You may not turn enforcement" in said and "Turn enforcement" not in said
        assert 'value="accept"' not in said
    assert Rule.objects.get().blocks and not is_enforced()
    assert "path gen/**" in team.browser("rita").get(url(Entry.objects.get())).content.decode()
    team.browser(HOST).post(ENFORCE, {"to": "on"})
    assert is_enforced()


def test_a_save_does_not_undo_globs_that_were_given_meanwhile(desk):
    entry = add(desk, "Ask first", on_path=["gen/**"])
    form = desk.get(url(entry))
    services.configure(PERSON, entry, on_command=["git push"], blocks=True)
    desk.submit(desk.submit(form, text="Ask me first"))
    entry.refresh_from_db()
    assert entry.text == "Ask me first"
    assert (stored(entry)["on_command"], stored(entry)["blocks"]) == (["git push"], True)


def test_a_teammates_advice_blocks_once_it_is_accepted(desk):
    entry = add(desk, "Ask first", on_path=["gen/**"], blocks=True)
    Rule.objects.update(advised_by="ana", accepted=False)
    listed = desk.get(url(Rule))
    assert "advice of ana, and refuses nothing" in listed.text and "0 blocking rules" in listed.text
    done = desk.submit(listed, action="accept", index=0, _selected_action=entry.pk)
    assert "Blocks these calls" in done.text and Rule.objects.get().refuses


def test_saving_a_rule_that_contradicts_another_says_so(desk):
    older = desk.remember("Always use tabs", kind="rule")
    saved = desk.submit(desk.get(url(Entry, "add"), kind="rule"), text="Never use tabs")
    assert f"It contradicts {older.short_id}. Settle it." in saved.text


def test_only_a_narrowed_list_offers_to_show_all(desk):
    desk.remember("Always use tabs", kind="rule")
    assert "Show all" not in desk.get(url(Rule)).text
    assert "Show all" in desk.get(url(Rule), q="tabs").text
    assert "Show all" in desk.get(url(Rule), effect="blocks").text
