"""A laptop that hosts a team: `shop` is shared, `vault` is not, and everything holds a canary."""

import json
from dataclasses import dataclass

from django.test.client import Client, ClientHandler

from bus.models import Task
from memory.access.actors import Actor
from memory.accounts import grants, loginlinks, users
from memory.accounts.models import ApiKey
from memory.models import Entry, Project
from memory.projects import places
from memory.wiki.models import Page
from tests.aisquare_site.server.api.calling import Api
from tests.inprocess import InProcess

MEMBERS = {"olga": "owner", "adam": "admin", "wendy": "writer", "rita": "reader"}
# An admin, so that only membership holds him back.
OUTSIDER = "oscar"
HOST = "owner"
SESSIONS = {"shop": "5" * 36, "vault": "7" * 36}


@dataclass
class Things:
    """One of each kind of thing that a route can name."""

    project: str
    entry: str
    page: str
    page_key: int
    task: str
    session: str


# One for all, as loading the middleware takes longer than most tests.
_HANDLER = ClientHandler(enforce_csrf_checks=False)


def browser():
    client = Client(headers={"Host": "127.0.0.1"})
    client.handler = _HANDLER
    return client


def api_for(world, token):
    def send(method, path, body, headers):
        reply = browser().generic(method, path, body or b"", "application/json", headers=headers)
        return reply.status_code, reply.headers, reply.content.decode()

    return Api(send, world, token)


class Team:
    def __init__(self, store):
        self.host = InProcess(store)
        self.folders = {"shop": store.repo}
        self.folders["other"] = store.home / "other"
        self.folders["other"].mkdir()
        self.shop, other = (places.register(places.locate(f)).pk for f in self.folders.values())
        users.start(Actor())
        for name, role in MEMBERS.items():
            users.add(Actor(), name, role, "", [self.shop])
        users.add(Actor(), OUTSIDER, "admin", "", [other])
        self._apis = {}

    def access(self, *words, **options):
        return self.host.json("access", *words, **options)

    def new_key(self, name):
        return grants.issue(Actor(), users.named(name))["token"]

    def api(self, name):
        if name not in self._apis:
            self._apis[name] = api_for(self.host, self.new_key(name))
        return self._apis[name]

    def browser(self, name):
        """Logged in by a link, as `aisquare open` would on their machine."""
        client = browser()
        key = ApiKey.objects.get(pk=self.api(name).get("auth/me")["key"]["id"].removeprefix("key_"))
        assert client.get("/login", {"code": loginlinks.issue(key.user_id, key)}).status_code == 302
        return client

    def cut(self, name, how):
        """Take the shop away from a user: by `revoke`, `disable` or `remove`."""
        if how == "revoke":
            self.access("key", "revoke", self.api(name).get("auth/me")["key"]["id"])
        else:
            flags = ["--disable"] if how == "disable" else ["--remove-project", "shop"]
            self.access("user", "update", name, *flags)

    def refusals(self):
        return [(row["user"], row["action"]) for row in self.access("log", "--deny-only")]

    def plant(self):
        """Gives what is in `shop`, what is in `vault`, and the host's private things in `shop`."""
        self.folders["vault"] = self.host.new_repo("canaryvault")
        shared, unshared = self._fill("shop"), self._fill("vault")
        run, said = self.host.json, "deploy canaryhost"
        local = run("remember", f"{said} local", "--local", "--tag", "canaryhost")["id"]
        pooled = run("remember", f"{said} pooled", "--user", "--pin")["id"]
        run("remember", f"{said} diary", "--kind", "diary")
        old = run("remember", "deploy canaryshop of old")["id"]
        run("remember", f"{said} successor", "--user", "--supersedes", old)
        run("rule", "add", "Never use tabs, canaryhost", "--user")
        run("wiki", "new", "Hidden", "--user", stdin=f"{said} page [[Guide]]")
        run("project", "link", self.folders["vault"])
        self.host.prompt(SESSIONS["shop"], f"{said} prompt")
        self.api("wendy").add("entries", text="deploy canarywendy", pool="user")
        self.api("wendy").add("entries", text="deploy canarywendy local", local=True)
        page = Page.objects.get(title="Hidden")
        private = Things(self.shop, local, page.entry.uid, page.pk, unshared.task, unshared.session)
        self.private_ids = [local, pooled]
        return shared, unshared, private

    def _fill(self, name):
        folder, said = self.folders[name], f"deploy canary{name}"
        (folder / "README.md").write_text(f"# Deploy\n\n{said}\n")

        def run(*words, **options):
            return self.host.json(*words, cwd=folder, **options)

        transcript = str(self.host.home / "transcript.jsonl")
        self.host.start(SESSIONS[name], f"canary{name}", cwd=folder, transcript_path=transcript)
        entry = run("remember", said, "--tag", f"canary{name}", "--file", "README.md")
        run("rule", "add", f"Always use tabs, canary{name}")
        run("wiki", "new", "Guide", stdin=f"{said} [[Hidden]]")
        task = run("task", "add", said)
        run("note", said, "--kind", "decision")
        page = Page.objects.get(title="Guide", scope=entry["project_id"])
        return Things(
            entry["project_id"], entry["id"], page.entry.uid, page.pk, task["id"], SESSIONS[name]
        )

    def secrets_from(self, name):
        """What no answer to this user may hold."""
        vault = Project.objects.get(name="canaryvault").pk
        words = ["canarywendy"] * (name != "wendy")
        if name != HOST:
            words += ["canaryvault", "canaryhost", vault, SESSIONS["vault"], str(self.host.home)]
            words += self.private_ids
        if name == OUTSIDER:
            words += ["canaryshop", self.shop, SESSIONS["shop"], ">shop<", '"shop"']
        return words

    def contents(self, *projects):
        """Of these projects and of the host's pool, to see that nothing there has changed."""
        entries = Entry.objects.filter(scope__in=[*projects, "user:1"]).order_by("pk")
        tasks = Task.objects.filter(bus_id__in=projects).order_by("pk")
        return json.dumps([list(entries.values()), list(tasks.values())], default=str)


def leaks(answer, secrets, *sent):
    """An error may quote what it was sent."""
    for word in sorted(map(str, sent), key=len, reverse=True):
        answer = answer.replace(word, "") if len(word) > 10 else answer
    return [secret for secret in secrets if secret in answer]
