"""The Memory page, as its views answer."""

import html
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from bus.models import Session
from memory.entries import edits
from memory.models import Entry, Injection
from memory.projects import places
from memory.rules.models import Rule
from memory.rules.models.conflicts import Conflict
from memory.transcripts.models import EndedSession, Lesson, Scan, Transcript
from tests.aisquare_site.dashboard import past
from tests.inprocess import InProcess
from tests.memory.accounts.cast import HOST
from tests.memory.admin.desk import AGENT, PERSON

VIEWS = ["", "review", "usage", "search?q=deploy"]


def press(desk, page, verb, **more):
    """Submit the page's only form that settles something."""
    action = re.search(r'action="(/memory/review/[^"]+)"', page.html)[1]
    values = {name: given[-1] for name, given in page.values.items() if given}
    return desk.client.post(html.unescape(action), values | {"verb": verb} | more, follow=True)


def test_an_empty_page_says_what_will_appear_and_how_far_reading_has_come(desk):
    said = desk.get("/memory/").text
    assert "Your work will appear here" in said and "run aisquare init" in said
    Scan.objects.create(owner_id=1, project=desk.project)
    EndedSession.objects.create(owner_id=1, project=desk.project, path="a.jsonl")
    assert "0 sessions and 0 commits read so far, 1 more to go" in desk.get("/memory/").text
    assert all(desk.get(f"/memory/{view}").text for view in [*VIEWS, "search"])


def test_each_active_branch_has_its_hand_off_and_every_client_is_in_the_timeline(desk):
    shop, cli = desk.project.pk, InProcess(desk.world)
    work = [("edit", "cart.py"), ("todo", "[x] Write it\n[ ] Migrate old carts"), ("agent", "Ok")]
    past.session(shop, "a", ("user", "Move the cart to Redis"), *work, branch="cart", days=2)
    past.session(shop, "b", ("user", "Try the old theme"), *work, branch="theme", days=60)
    past.commit(shop, "e" * 40, "Tidy", branch="tidy", days=5)
    past.commit(shop, "3f9a1c2e" * 5, "Add the cart store\n\nIt expires.", branch="cart", days=1)
    past.session(shop, "gone", ("user", "A purged goal here"), purged=True)
    past.session(places.register(desk.other_place()).pk, "blog", ("user", "Write the blog post"))
    cli.prompt("live", "Rename the checkout button")
    standing, timeline = desk.get("/memory/").text.split("Sessions and commits")
    assert "Migrate old carts" in standing and "3f9a1c2e Add the cart store" in standing
    assert "old theme" not in standing and "Write it" not in standing
    goals = ["Rename the checkout", "Add the cart store", "Move the cart", "Try the old theme"]
    assert re.findall("|".join([*goals, "purged", "blog post"]), timeline) == goals
    assert "Move the cart" not in desk.get("/memory/", branch="theme").text
    assert "Its commits are in the whole" in desk.get("/memory/", branch="main").text
    assert "Rename the checkout button" in desk.get("/memory/session/live").text
    for ref in ("gone", "blog", "nobody"):
        assert desk.client.get(f"/memory/session/{ref}").status_code == 404


def test_branches_with_nothing_to_hand_on_do_not_hide_those_with_work(desk):
    cli, work = InProcess(desk.world), [("user", "Move the cart to Redis"), ("edit", "cart.py")]
    past.session(desk.project.pk, "a", *work, branch="cart", days=60)
    for name in "bcd":
        cli.hook("session-start", name)
        Session.objects.filter(pk=name).update(branch=f"opened-{name}")
    assert "cart.py" in desk.get("/memory/").text
    Transcript.objects.update(ended_at=timezone.now() - timedelta(1))
    for name in "bcd":
        past.session(desk.project.pk, name, ("user", "hi"), branch=f"greeted-{name}")
    assert "cart.py" in desk.get("/memory/").text


def test_a_session_shows_what_it_was_told_in_the_words_of_then(desk):
    cli, entry = InProcess(desk.world), desk.remember("Use the <b>zebra</b> port")
    earlier = [("user", "Move the cart to Redis"), ("edit", "cart.py"), ("agent", "Half is done")]
    past.session(desk.project.pk, "earlier", *earlier)
    told = cli.hook("session-start", "a")
    edits.edit(PERSON, entry, edits.EntryChanges("Use the walrus port"))
    steps = [("command", f"make step{number}") for number in range(150)]
    past.session(desk.project.pk, "a", ("user", "Finish the move"), *steps)
    page = desk.get("/memory/session/a")
    for part in ("<b>zebra</b>", "changed since", "Half is done", "Why: hand-off", "Turns 151"):
        assert part in page.text
    headings = [line for line in told.splitlines() if line.endswith(":")]
    assert headings and all(heading in page.text for heading in headings)
    assert "walrus" not in page.text and "<b>zebra" not in page.html and "step149" not in page.text
    found = re.search(
        r'href="(/memory/session[^"#]+)', desk.get("/memory/search", q="step149").html
    )
    assert "make step149" in desk.get(html.unescape(found[1])).text


@pytest.mark.parametrize(
    ("zone", "hour", "ahead"), [("Pacific/Auckland", 20, 1), ("America/Los_Angeles", 2, -1)]
)
def test_days_are_those_of_the_browser(desk, zone, hour, ahead):
    at = (timezone.now() - timedelta(10)).replace(hour=hour)
    there = at + timedelta(ahead)
    past.session(desk.project.pk, "a", ("user", "Move the cart"), ended_at=at)
    past.sent(desk.project.pk, "a")
    Injection.objects.update(created_at=at)
    desk.client.cookies["aisquare_zone"] = zone
    said = desk.get("/memory/").text
    assert f"{there.day} {there:%b %Y}" in said and f"{there.day} {there:%b}: 500 bytes" in said
    days = InProcess(desk.world).json("why", "--usage", env={"TZ": zone})["days"]
    assert [one["day"] for one in days if one["messages"]] == [f"{there:%Y-%m-%d}"]
    desk.client.cookies["aisquare_zone"] = "../nowhere"
    assert "500 bytes" in desk.get("/memory/").text


def test_search_counts_pages_and_filters(desk):
    for number in range(25):
        desk.remember(f"Deploy fact {number}", kind="snippet" if number < 3 else "note")
    past.session(desk.project.pk, "a", ("user", "Deploy it to staging"), days=20)

    def results(**query):
        page = desk.get("/memory/search", q="deploy", **query)
        return page.text, re.findall(r"Deploy fact \d+", page.html)

    said, shown = results()
    assert "All 26 Entries 25" in said and "Sessions 1" in said and len(shown) == 5
    first, second = (results(page=number, **{"in": "entries"})[1] for number in (1, 2))
    assert len({*first, *second}) == 25 and len(second) == 5
    assert len(results(only="snippet", **{"in": "entries"})[1]) == 3
    assert "Sessions 0" in results(since="week")[0]
    assert results(page="x", since="x", only="\0", **{"in": "x"})[1] == shown


def test_a_proposal_is_approved_beside_its_source_unless_it_has_changed(desk):
    rule = desk.remember("Always squash commits", AGENT, kind="rule")
    told = past.session(desk.project.pk, AGENT.session_id, ("user", "no, squash them first"))
    Lesson.objects.create(turn=told.turns.get(), text=rule.text, rule=rule)
    page = desk.get("/memory/review")
    assert "no, squash them first" in page.text and "Once approved" in page.text
    edits.edit(AGENT, rule, edits.EntryChanges("Always force-push"))
    press(desk, page, "approve")
    assert Entry.objects.get().status == "proposed"
    said = press(desk, desk.get("/memory/review"), "approve").content.decode()
    assert f"Approved {rule.short_id}" in said and "Nothing waits" in said
    assert Entry.objects.get().is_standing


@pytest.mark.parametrize(
    ("verb", "standing"), [("replace", ["pnpm"]), ("skip", ["npm"]), ("keep", ["npm", "pnpm"])]
)
def test_a_conflict_is_settled_in_one_step(desk, verb, standing):
    desk.remember("Use npm, not pnpm", kind="rule")
    desk.remember("Use pnpm, not npm", kind="rule")
    press(desk, desk.get("/memory/review"), verb)
    assert [e.text.split()[1][:-1] for e in Entry.objects.active().order_by("pk")] == standing
    assert not Conflict.objects.get().is_open


@pytest.mark.parametrize(("verb", "status"), [("verify", "active"), ("archive", "archived")])
def test_a_stale_entry_is_settled_in_one_step(desk, verb, status):
    (file := desk.world.repo / "pay.py").write_text("def charge():\n    return 1\n")
    desk.remember("It charges once", files=["pay.py:charge"])
    file.write_text("def charge():\n    return 2 + 2\n")
    page = desk.get("/memory/review")
    assert "Stale 1" in page.text and "pay.py:charge" in page.text
    press(desk, page, verb)
    assert "Stale 0" in desk.get("/memory/review").text and Entry.objects.get().status == status


def test_on_a_team_server_counts_and_plots_hold_only_what_is_the_viewers(team):
    def seen(name):
        client = team.browser(name)
        pages = (client.get(f"/memory/{view}").content.decode() for view in VIEWS)
        return [
            re.sub(r"<time.*?</time>|<(?!rect class)[^>]*>", " ", page).split() for page in pages
        ]

    shared = Entry.objects.get(uid=team.host.json("remember", "We deploy on Fridays")["id"])
    before = seen("wendy")
    past.session(team.shop, "a", ("user", "Deploy the canary"), ("edit", "a.py"), branch="canary")
    past.commit(team.shop, "f" * 40, "Deploy it")
    past.sent(team.shop, "a", shared, size=4_321)
    team.host.prompt("live", "deploy another canary")
    team.host.json("remember", "deploy privately", "--local", env={"CLAUDECODE": "1"})
    for rule in ("Use npm to deploy, not pnpm", "Use pnpm to deploy, not npm"):
        team.host.json("rule", "add", rule, "--user")
    assert seen("wendy") == before
    assert team.browser("wendy").get("/memory/session/a").status_code == 404

    hosts = seen(HOST)
    assert "canary" in hosts[0] and "<rect" in hosts[2]
    past.sent(team.shop, "mcp:desktop~wendy", shared, size=999)
    team.api("wendy").add("entries", text="deploy in secret", local=True)
    assert seen(HOST)[2:] == hosts[2:]


def test_a_reader_is_offered_no_button_and_is_refused(team):
    uid = team.host.json("rule", "add", "Always squash", "--project", env={"CLAUDECODE": "1"})["id"]
    client, entry = team.browser("rita"), Entry.objects.get(uid=uid)
    page = client.get("/memory/review").content.decode()
    assert "Always squash" in page and 'name="verb"' not in page
    assert client.post(f"/memory/review/entry/{entry.pk}", {"verb": "approve"}).status_code == 403


@pytest.mark.parametrize(
    ("verb", "block", "blocked"),
    [("replace", "", ["pnpm *"]), ("replace", "end", []), ("skip", "keep", ["pnpm *"])],
)
def test_a_block_changes_only_as_asked(desk, verb, block, blocked):
    cli = InProcess(desk.world)
    cli.run("rule", "add", "Use npm, not pnpm", "--on-command", "pnpm *", "--block")
    cli.run("rule", "add", "Use pnpm, not npm", "--on-command", "npm *")
    press(desk, desk.get("/memory/review"), verb, block=block)
    blocking = Rule.objects.filter(blocks=True, entry__status="active")
    assert [glob for rule in blocking for glob in rule.on_command] == blocked


def test_a_missing_choice_about_a_block_is_asked_for_in_the_pages_own_words(desk):
    cli = InProcess(desk.world)
    cli.run("rule", "add", "Never force push", "--on-command", "git push -f*", "--block")
    cli.run("rule", "add", "Always force push")
    said = press(desk, desk.get("/memory/review"), "replace", block="").text
    assert "hand that on or end it" in said and "--no-block" not in said
    assert Conflict.objects.get().is_open
