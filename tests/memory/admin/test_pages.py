"""What holds for every table."""

from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from django_q.models import Schedule

from aisquare_site.agents.briefing import compose
from aisquare_site.transfer.models import Connector, Provenance
from bus import team
from bus.fleet.models import Fleet, FleetAgent, Merge
from bus.models import CheckRun, Distillate, Edit, Mirror, Offer, Performed, Task, TokenUse
from bus.remote.client import outbox
from memory.access.actors import Actor, ActorKind
from memory.accounts import keys
from memory.accounts.models import ApiKey, FailedLogins, Invitation, LoginLink, Membership
from memory.embeddings.models import Vector
from memory.models import AuditRecord, Entry, Project, Receipt, User
from memory.playbook.models import Evidence, Marker, Score
from memory.projects import capture, places, traffic
from memory.rules.models import Conflict, Rule
from memory.skills.models import Skill, SkillFile, SkillUse
from memory.store import schema
from memory.sync.models import Edition, Listing, Part, Replica, ServerLink, Synced
from memory.transcripts.models import EndedSession, Lesson, Scan, Transcript, Turn, Withheld
from memory.transcripts.storage import episodes
from memory.wiki.services import PageDraft, create
from snapshots.models import Seed, Snapshot
from tests.memory.admin.desk import url

OURS = [m for app in sorted(schema.app_labels()) for m in apps.get_app_config(app).get_models()]
TABLES = [*OURS, LogEntry]
MARKUP = "<b>[/api/users] list[str]</b>"
ESCAPE = "\x1b[31m"


def fill(desk, number=0, said="words"):
    """A row or more in every table, with `said` wherever there is room for text."""
    place = desk.other_place(f"folder{number}")
    places.edit(places.register(place), name=f"{said} {number}", linked_repos=[said])
    shown = said.replace(ESCAPE, "")
    agent = Actor(ActorKind.AGENT, "hook", shown, f"{shown}_{number}", shown)
    entry = desk.remember(f"{said} {number}", agent, place, title=said, tags=[said], files=[said])
    desk.act("pin", entry)
    traffic.capture_prompt(agent, place, said)
    ctx = desk.ctx(agent)
    team.set_focus(ctx, said)
    task = desk.add_task(f"{said} {number}", detail=said, role=said)
    event = team.send_note(ctx, said, task=task).event
    Distillate.objects.create(event=event, bus=event.bus, entry=entry)
    compose.record(ctx := desk.ctx(agent), compose.briefing(ctx), "session-start")
    traced = {"session": ctx.session, "task": task}
    Edit.objects.create(**traced, project=desk.project, path=shown, checkout=shown)
    CheckRun.objects.create(**traced, passed=True)
    Offer.objects.create(**traced, seq=0)
    counts = {"input": 1, "cached": 2, "output": 3}
    TokenUse.objects.create(**traced, **counts, key=number, used_at=timezone.now())
    ctx.session.cursors.create(path=f"{shown}{number}")
    Merge.objects.create(task=task, commit="0" * 40, reason=shown, target=shown)
    ended = {"request": shown, "root": shown, "into": shown, "stopped_at": timezone.now()}
    (fleet := Fleet(bus=event.bus, **ended).with_new_id()).save()
    FleetAgent(fleet=fleet, name=shown, role=shown, client=shown, folder=shown).with_new_id().save()
    Mirror.objects.get_or_create(bus=event.bus)
    outbox.add(ctx.session, "answered")
    Performed.objects.create(pk=f"call{number}", project_id=event.bus_id)
    rival = Entry.objects.order_by("pk").first()
    Conflict.objects.create(old=rival, new=entry, kind="overlaps")
    rule = desk.remember(f"{said} rule {number}", place=place, kind="rule")
    Rule.objects.create(entry=rule, category=shown, on_command=[shown])
    Evidence.objects.create(entry=entry, session_id=shown, verdict="helpful", reason=shown)
    create(agent, place, PageDraft(f"{said} {number}", f"{shown} [[Wanted]]"))
    Score.objects.create(entry=entry)
    skill = Skill.objects.create(entry=entry, name=shown, description=shown)
    SkillFile.objects.create(skill=skill, path=shown, added_in=1, content=b"")
    SkillUse.objects.create(skill=skill, session_id=shown)
    Marker.objects.create(entry=entry, helpful=True, file="digest")
    when = {"started_at": entry.created_at, "ended_at": entry.created_at}
    past = {"owner_id": 1, "project": desk.project, "session_id": agent.session_id, "path": shown}
    (transcript := Transcript(**past, **when, agent=shown).with_new_id()).save()
    turn = Turn.objects.create(transcript=transcript, number=0, voice="user", text=shown)
    episodes.index(transcript)
    Scan.objects.create(owner=transcript.owner, project=place.project, problems={shown: shown})
    Lesson.objects.create(turn=turn, text=shown, rule=entry)
    Withheld.objects.create(session_id=shown, digest="0")
    EndedSession.objects.create(**past)
    Vector.objects.create(entry=entry, model="digest", revision=1, values=b"")
    capture.pause(agent, capture.CaptureSwitch("session", f"{shown} gone {number}"))
    keys.issue(1, f"{shown} {number}")
    LoginLink.objects.create(user_id=1, digest=f"{number:f>64}", expires_at=timezone.now())
    Membership.objects.create(user_id=1, project=place.project)
    invited = {"digest": f"{number:f>64}", "opens_private": True, "expires_at": timezone.now()}
    Invitation.objects.create(user_id=1, issuer_id=1, key_name=shown, **invited)
    AuditRecord.objects.create(deed=shown, ref=shown, project_id=place.project.pk, allowed=True)
    FailedLogins.objects.create(pk=f"source{number}", resets_at=timezone.now())
    Seed.objects.create(project=place.project, file=shown)
    Snapshot.objects.create(project=place.project, root=shown, branch=shown)
    timing = {"every": timedelta(hours=1), "next_run_at": timezone.now(), "error": shown}
    Connector.objects.create(owner_id=1, project=desk.project, name=f"{shown} {number}", **timing)
    Provenance.objects.create(key=f"key{number}", source=shown, path=shown, uid=entry.uid)
    Receipt.objects.create(call_id=f"call{number}", exit_code=0)
    ServerLink.objects.create(project=place.project, profile="default", url=shown, user=shown)
    replica = Replica.objects.create(profile="default", scope=place.project.pk, url=shown)
    Synced.objects.create(replica=replica, uid=entry.uid, entry=entry, reason=shown)
    Listing.objects.create(scope=entry.scope, uid=entry.uid, position=1, entry=entry)
    Edition.objects.create(name=f"edition{number}", scope=entry.scope, position=1)
    Part.objects.create(key=ApiKey.objects.latest("pk"), number=0, uid=entry.uid, data=shown)


def test_every_table_has_a_list_a_search_filters_and_a_page_with_markup_as_text(desk):
    fill(desk, said=ESCAPE + MARKUP)
    with_text = set()
    for model in TABLES:
        listed = desk.get(url(model))
        assert listed.rows and listed.context["cl"].list_filter, model
        assert desk.get(url(model), q="nowhere-to-be-found").rows == [], model
        pages = [listed, desk.get(url(model), q=MARKUP)]
        pages += [desk.get(url(listed.rows[0], view)) for view in ("change", "history")]
        for page in pages:
            assert "<b>" not in page.html and "\x1b" not in page.html, page.address
        if MARKUP in pages[2].text:
            with_text.add(model.__name__)
    assert with_text >= {"Entry", "Revision", "Prompt", "Task", "Event", "Session", "Project"}


def test_markup_is_text_on_the_pages_that_are_not_tables(desk):
    fill(desk, said=MARKUP)
    entry, other = Entry.objects.get(kind="note"), desk.remember(f"Also {MARKUP}")
    for page in (
        desk.get(url(Entry), review="waiting"),
        desk.get(url(Entry), tag=MARKUP),
        desk.get(reverse("admin:briefing_preview"), role="coder"),
        desk.act("merge", entry, other),
        desk.act("purge", entry),
        desk.act("block", Task.objects.get()),
    ):
        assert MARKUP in page.text and "<b>" not in page.html, page.address


@pytest.mark.thorough
def test_every_filter_choice_and_sort_order_can_be_followed(desk):
    fill(desk)
    for model in TABLES:
        listed = desk.get(url(model)).context["cl"]
        chosen = [list(spec.choices(listed))[-1]["query_string"] for spec in listed.filter_specs]
        order = ".".join(map(str, range(1, len(listed.list_display))))
        for query in (*chosen, f"?o={order}"):
            assert desk.client.get(url(model) + query).status_code == 200, (model, query)


@pytest.mark.thorough
def test_lists_ask_no_more_of_the_store_when_they_have_more_rows(desk):
    def queries(model):
        with CaptureQueriesContext(connection) as asked:
            assert desk.client.get(url(model)).status_code == 200
        return len(asked)

    fill(desk)
    few = {model: queries(model) for model in TABLES}
    for number in (1, 2, 3):
        fill(desk, number)
    assert {model: queries(model) for model in TABLES} == few


def test_nothing_is_deleted_and_records_are_not_written_by_the_stock_pages(desk):
    fill(desk)
    for model in TABLES:
        row, before = model.objects.first(), list(model.objects.values())
        assert desk.client.post(url(row, "delete"), {"post": "yes"}).status_code == 403
        stock = {"action": "delete_selected", "_selected_action": row.pk, "post": "yes"}
        desk.client.post(url(model), stock)
        desk.client.post(url(row, "act"), stock)
        # A rule's addresses lead to the form of its entry.
        refusal = 302 if model is Rule else 403
        if model not in (Entry, Task):
            assert desk.client.post(url(model, "add"), {}).status_code == refusal
        if model not in (Entry, Task, Project):
            assert desk.client.post(url(row), {}).status_code == refusal
        assert list(model.objects.values()) == before


def test_a_hash_is_neither_shown_nor_to_be_guessed_through_a_filter(desk):
    fill(desk)
    User.objects.update(password="pbkdf2_sha256$1$salt$hash")
    desk.client.force_login(User.objects.get())
    for model, column in ((ApiKey, "digest"), (LoginLink, "digest"), (User, "password")):
        row = model.objects.get()
        hidden = getattr(row, column)
        assert hidden[:12] not in desk.get(url(model)).html + desk.get(url(row)).html
        assert desk.get(url(model), q=hidden).rows == []
        assert desk.client.get(url(model), {f"{column}__startswith": "a"}).status_code == 400
    assert desk.client.get(url(ApiKey), {"user__password__startswith": "p"}).status_code == 400


def test_the_first_page_leads_to_every_table_under_a_subject(desk):
    first = desk.get(reverse("admin:index"))
    assert all(f'href="{url(model)}"' in first.html for model in TABLES)
    assert first.text.index("Entries") < first.text.index("Tasks") < first.text.index("Receipts")
    assert "<details open" not in first.html and "<details open" in desk.get(url(Receipt)).html


def test_background_jobs_have_their_own_section_and_cannot_be_typed_in(desk):
    assert "Background jobs" in desk.get(reverse("admin:index")).text
    for model in apps.get_app_config("django_q").get_models():
        if admin.site.is_registered(model):
            assert desk.get(url(model)).rows == []
    assert desk.client.get(url(Schedule, "add")).status_code == 403


def test_our_own_pages_need_a_login(desk):
    entry = desk.remember("Prices are cents")
    desk.client.logout()
    for address in (url(entry, "history"), url(entry, "act"), reverse("admin:briefing_preview")):
        assert "login" in desk.client.post(address, {"action": "remove"}).url
    assert Entry.objects.get().status == "active"


@pytest.mark.parametrize(
    "odd", ["\x00", "w " * 5_000, "9" * 40, '"x'], ids=lambda odd: repr(odd[:4])
)
def test_odd_input_is_never_a_server_error(desk, odd):
    entry, task = desk.remember("Prices are cents"), desk.add_task("Add a cart")
    replies = [
        *(desk.client.get(url(Entry), {name: odd}) for name in ("q", "tag", "project", "p", "o")),
        *(desk.client.get(url(Task), {name: odd}) for name in ("q", "role", "updated_at__gte")),
        desk.client.get(url(entry, "history"), {"p": odd}),
        desk.client.get(reverse("admin:briefing_preview"), {"project": odd, "role": odd}),
        desk.client.post(url(entry, "history"), {"revision": odd}),
        desk.client.post(url(Entry), {"action": "pin", "_selected_action": odd}),
        desk.client.post(url(entry, "act"), {"action": "unpin", "seen": odd}),
        desk.client.post(url(entry), {"text": odd, "kind": "note", "seen": odd}),
        desk.client.post(url(task), {"title": "Cart", "priority": odd, "needs": odd}),
    ]
    assert {reply.status_code for reply in replies} <= {200, 302, 400}
