"""The admin as the owner's browser uses it, in this process."""

from html.parser import HTMLParser

from django.contrib.admin.utils import quote
from django.test import Client
from django.urls import reverse

from bus import context
from bus.tasks import plans
from bus.values import TaskPlan
from memory.access.actors import Actor, ActorKind
from memory.entries import creation
from memory.models import User
from memory.projects import places
from tests.world import CODER

PERSON = Actor()
AGENT = Actor(ActorKind.AGENT, "cli", "claude-code", CODER, "coder")
REMOTE = Actor(ActorKind.REMOTE, "mcp", "desktop", "mcp:desktop")
SECRET = "ghp_" + "Zx81Qm4Lk7Rt2Vb9Nc5Hs3Wd6Yf0Pj8Ga1Ue"


def url(model, view="changelist"):
    """Of a model's list, or of a row's own page."""
    args = [] if isinstance(model, type) else [quote(model.pk)]
    view = "change" if args and view == "changelist" else view
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=args)


class Page(HTMLParser):
    """What a browser would make of a response: its words, its messages and its form's values."""

    def __init__(self, response):
        super().__init__()
        assert response.status_code == 200
        self.html = response.content.decode()
        self.context = getattr(response, "context_data", {})
        self.address = "{PATH_INFO}?{QUERY_STRING}".format(**response.request)
        self.values, self._field, self._words, self._posts = {}, None, [], False
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    @property
    def rows(self):
        return list(self.context["cl"].result_list)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self._posts = given.get("method") == "post"
        if not self._posts:
            return
        if tag in ("textarea", "select"):
            self._field = tag, given["name"]
        elif tag == "option" and "selected" in given:
            self.values[self._field[1]] = [given["value"]]
        elif tag == "input" and given.get("type") != "submit" and "name" in given:
            is_sent = given["type"] != "checkbox" or "checked" in given
            self.values.setdefault(given["name"], []).extend([given.get("value", "")] * is_sent)
            if given["type"] == "checkbox" and is_sent and "value" not in given:
                self.values[given["name"]] = ["on"]

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self._field = None

    def handle_data(self, data):
        self._words.append(data)
        if self._field and self._field[0] == "textarea":
            self.values[self._field[1]] = [data[1:].replace("\n", "\r\n")]


class Desk:
    def __init__(self, world):
        self.world = world
        self.client = Client(SERVER_NAME="localhost")
        self.client.force_login(User.objects.get())
        self.place = places.locate(world.repo)
        self.project = places.register(self.place)

    def get(self, address, **query):
        return Page(self.client.get(address, query, follow=True))

    def post(self, address, data):
        return Page(self.client.post(address, data, follow=True))

    def submit(self, page, **typed):
        return self.post(page.address, page.values | typed)

    def act(self, action, *rows, **more):
        data = {"action": action, "index": 0, "_selected_action": [row.pk for row in rows]}
        page = self.post(url(type(rows[0])), data | more)
        for row in rows:
            row.refresh_from_db()
        return page

    def remember(self, text, by=PERSON, place=None, **fields):
        draft = creation.EntryDraft(text, **{"pool": "project", **fields})
        return creation.remember(by, place or self.place, draft).entry

    def other_place(self, name="blog"):
        (folder := self.world.home / name).mkdir()
        return places.locate(folder)

    def ctx(self, actor=PERSON):
        known = context.known_session(actor.session_id)
        return context.of_session(known, "cli") if known else context.at(actor, self.place)

    def add_task(self, title, **fields):
        return plans.add(self.ctx(), TaskPlan(title, **fields)).task
