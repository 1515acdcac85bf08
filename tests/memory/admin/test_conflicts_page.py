from django.urls import reverse

from memory.models import Entry
from memory.rules.models import Conflict
from tests.memory.admin.desk import url


def clash(desk):
    desk.remember("Use npm", kind="rule")
    desk.remember("Use pnpm, not npm", kind="rule")
    return Conflict.objects.get()


def standing():
    return [entry.text for entry in Entry.objects.active()]


def test_a_conflict_is_counted_listed_and_settled(desk):
    conflict = clash(desk)
    assert "Conflicts (1)" in desk.get(reverse("admin:index")).text
    assert "Use pnpm, not npm" in desk.get(url(Conflict), state="open").text
    desk.act("replace", conflict)
    assert standing() == ["Use pnpm, not npm"] and desk.get(url(Conflict), state="open").rows == []
    assert "settled or changed meanwhile" in desk.act("skip", conflict).text


def test_a_merge_asks_for_its_wording(desk):
    desk.submit(desk.act("merge", clash(desk)), text="Use pnpm; npm only publishes")
    assert standing() == ["Use pnpm; npm only publishes"]
