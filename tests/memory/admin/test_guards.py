"""No form is without `{% guard %}`. tests/bus/web/test_forms.py tries them in a browser."""

import json
import re
from pathlib import Path

import pytest
from django.contrib import admin
from django.test import RequestFactory

from bus.models import Bus, Session, Task
from memory import discovery
from memory.admin.base import ServiceAdmin
from memory.models import Entry, Project, User
from memory.rules.models import Conflict
from memory.web import versions
from memory.web.forms import VersionedForm
from tests.memory.admin.desk import url

# Their rows never change, or what their actions do does not depend on a row's values.
UNVERSIONED = {"memory.prompt", "transcripts.transcript", "transfer.connector"}


def test_every_form_that_posts_has_a_guard():
    templates = {
        path for app in discovery.our_apps() for path in Path(app.path).glob("templates/**/*.html")
    }
    forms = [
        (path, form)
        for path in templates
        for form in re.findall(r"<form\b.*?</form>", path.read_text(), re.DOTALL)
        if re.search(r"method=.?post|csrf_token|<textarea", form, re.IGNORECASE)
    ]
    assert len(forms) >= 10
    assert [path for path, form in forms if "{% guard" not in form] == []


def test_no_other_script_sends_a_form():
    senders = {
        path.name
        for app in discovery.our_apps()
        for path in Path(app.path).glob("static/**/*.js")
        if re.search(r'"POST"|\.submit\(', path.read_text())
    }
    # The editor posts for its preview, which writes nothing.
    assert senders == {"forms.js", "editor.js"}


def test_every_table_that_can_be_changed_says_what_a_change_is(desk):
    desk.get(url(Entry))
    request = RequestFactory().get("/")
    request.user = User.objects.get()
    unversioned = set()
    for model, table in admin.site._registry.items():
        if model._meta.app_label == "django_q":
            continue
        if isinstance(table, ServiceAdmin):
            assert issubclass(table.get_form(request), VersionedForm)
        is_changed = table.get_actions(request) or table.has_change_permission(request)
        if is_changed and versions.state.dispatch(model) is versions.state.dispatch(object):
            unversioned.add(model._meta.label_lower)
    assert unversioned <= UNVERSIONED


@pytest.fixture
def rows(desk):
    desk.world.start_team()
    desk.remember("Use npm", kind="rule")
    desk.remember("Use pnpm, not npm", kind="rule")
    desk.add_task("Build")
    return {model: list(model.objects.all()) for model in (Entry, Conflict, Task, Bus, Session)}


def test_no_action_touches_a_row_that_differs_from_the_page(desk, rows):
    def states():
        return [versions.state(versions.reread(row)) for some in rows.values() for row in some]

    before = states()
    answers = {"reason": "Why", "text": "Both", "kind": "note"}
    for model, some in rows.items():
        listed = desk.get(url(model))
        seen = json.loads(listed.values["seen"][-1])
        assert set(seen["records"]) == set(map(versions.key_of, some))
        seen["records"] = {key: {} for key in seen["records"]}
        sent = {"seen": json.dumps(seen), "_selected_action": [row.pk for row in some], "index": 0}
        for action, _ in listed.context["action_form"].fields["action"].choices[1:]:
            reply = desk.post(url(model), sent | answers | {"action": action, "confirmed": "yes"})
            assert "was changed meanwhile" in reply.text, (model, action)
    assert states() == before


def test_tasks_that_need_each_other_are_dropped_together(desk):
    first = desk.add_task("Design")
    second = desk.add_task("Build", needs=[first.uid])
    selected = {"action": "drop", "index": 0, "_selected_action": [first.pk, second.pk]}
    assert "Dropped: 2 tasks" in desk.submit(desk.get(url(Task), o="2.1"), **selected).text


def test_select_all_spares_a_row_that_came_after_the_page(desk):
    shown = desk.remember("Shown")
    listed = desk.get(url(Entry))
    desk.remember("Later")
    desk.submit(listed, action="remove", index=0, select_across=1, _selected_action=shown.pk)
    assert [entry.text for entry in Entry.objects.active()] == ["Later"]


def test_a_form_keeps_its_version_through_a_refusal(desk):
    form = desk.get(url(desk.project))
    refused = desk.submit(form, name="")
    Project.objects.update(name="Theirs")
    assert "was changed meanwhile" in desk.submit(refused, name="Mine").text
    assert Project.objects.get().name == "Theirs"


@pytest.mark.parametrize(
    "seen", ["x", "[]", '{"records": 1}', '{"initial": {"text": [1], "tags": 2}}', '{"a": 1}']
)
def test_a_version_that_cannot_be_read_is_no_server_error(desk, seen):
    entry = desk.remember("Mine")
    for address in (url(entry), url(entry, "act")):
        sent = {"seen": seen, "action": "pin", "text": "Other", "kind": "note"}
        assert desk.client.post(address, sent).status_code in (200, 302, 400)
