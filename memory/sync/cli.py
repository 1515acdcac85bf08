"""The prompts and messages that `login`, `init --api-key`, `project connect` and `sync` share."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memory import serializers
from memory.cli.output import Output, facts
from memory.core import credentials, text, transport
from memory.core.errors import AisquareError
from memory.projects.scope import Scope
from memory.sync import links
from memory.sync.client import connections, replicas, reports, runner

Json = dict[str, Any]
NOTES_SHOWN = 10
PROJECTS_SHOWN = 5
IDENTITY_TIMEOUT_S = 10
REVOKE_HINT = (
    "If one is not yours, end it with `aisquare access key revoke ID`, and look over "
    "`aisquare context list --user`."
)


def log_in(
    out: Output,
    here: Scope,
    secret: str,
    url: str,
    *,
    allow_plain_http: bool,
    yes: bool,
    keep_keys: bool = False,
) -> tuple[Json, list[str]]:
    """Log in, put this project online and sync. Return the data and the lines to print.

    Nothing is sent, and no join code is used up, until the user has seen what will be uploaded.
    """
    _require_person(out, here, "log in to a team server")
    login = connections.build_login(secret, url, allow_plain_http=allow_plain_http)
    repository = connections.repository_of(here.place)
    project = here.place.project if repository.is_recognisable else None
    upload = reports.upload(login.url, project, with_user_pool=True)
    _confirm(out, upload, yes=yes)
    with runner.sync_lock():
        login, identity = connections.log_in(here.actor, login, secret)
        if (doubtful := identity.get("doubtful_keys")) is not None:
            login = _settle_pool(out, login, doubtful, keep_keys=keep_keys, yes=yes)
        role = text.one_line(str(identity["user"]["role"]))
        lines = [f"Logged in to {login.url} as {login.user} ({role})."]
        online = None
        try:
            online = _connect(here, login, "", lines)
        except AisquareError as problem:
            out.warn(f"{here.place.project.name} stays offline. {problem.message}")
        if not online or online["created"]:
            _suggest_projects(out, login, identity)
        if not login.opens_private:
            out.warn("Someone else issued this key, so your user pool does not travel with it.")
        data = {"url": login.url, "user": login.user, "role": role, "project": online}
        return data | {"upload": upload} | _first_sync(out, login, lines), lines


def connect(out: Output, here: Scope, to: str = "", *, yes: bool) -> tuple[Json, list[str]]:
    """Put this project online and sync. Return the data and the lines to print."""
    _require_person(out, here, "put a project online")
    login, lines = credentials.require(), list[str]()
    upload = reports.upload(login.url, here.place.project, with_user_pool=False)
    if to or not links.online(here.place.project.pk):
        _confirm(out, upload, yes=yes)
    with runner.sync_lock():
        online = _connect(here, login, to, lines)
        data = {"url": login.url, "user": login.user, "project": online, "upload": upload}
        return data | _first_sync(out, login, lines), lines


def sync(
    out: Output, login: credentials.Login, *, retry: bool = True
) -> tuple[Json, str, AisquareError | None]:
    """Sync, and return the data, the line to print and the first failure. Hold `sync_lock`."""
    clients = runner.sync(login, out.progress, retry=retry)
    tally = sum((client.tally for client in clients), Counter[str]())
    statuses = [reports.PoolStatus(client) for client in clients]
    counts = reports.totals(statuses)
    notes = [note for client in clients for note in client.notes]
    for note in [*notes[:NOTES_SHOWN], *_warnings(statuses, counts)]:
        out.warn(note)
    moved = {"pushed": tally["pushed"], "pulled": tally["pulled"]}
    said = f"Sent {text.count(tally['pushed'], 'change')}, received {tally['pulled']:,}."
    return moved | counts | {"notes": notes, "pools": statuses}, said, _failure(clients, counts)


def identity(login: credentials.Login) -> tuple[Json, AisquareError | None]:
    """Ask the server who the user is. If that fails, return what is known here, and the error."""
    said: Json = {}
    problem = None
    try:
        said = transport.call(login, "GET", "auth/me", timeout=IDENTITY_TIMEOUT_S)
    except AisquareError as failure:
        problem = failure
    user = said.get("user", {})
    return {
        "logged_in": not (problem and problem.code == transport.NOT_LOGGED_IN),
        "verified": problem is None,
        "url": login.url,
        "user": login.user,
        "role": user.get("role"),
        "capabilities": user.get("capabilities", []),
        "projects": said.get("projects", []),
        "online": [link.project.name for link in links.of_login(login)],
        "key": said.get("key"),
        "profile": login.profile,
        "file": str(credentials.file(login.profile)),
    }, problem


def show_identity(out: Output, data: Json, problem: AisquareError | None) -> None:
    key = data["key"]
    lines = [
        ("user", data["user"]),
        ("role", data["role"]),
        ("server", data["url"]),
        ("may", ", ".join(data["capabilities"])),
        ("projects", ", ".join(project["name"] for project in data["projects"])),
        ("online here", ", ".join(data["online"])),
        ("key", f"{key['name']} ({key['id']}), in {data['file']}" if key else "not verified"),
    ]
    out.show(data, facts(lines))
    if problem:
        out.warn(problem.message)


def _require_person(out: Output, here: Scope, operation: str) -> None:
    out.caller.require_own_process()
    here.actor.require_person(operation)


def _confirm(out: Output, upload: reports.UploadSummary, *, yes: bool) -> None:
    asks = out.can_ask and not yes
    if asks or not out.quiet:
        out.caller.stderr.write(text.clean("\n".join(upload.lines())) + "\n")
    if not (yes or asks):
        message = "Nothing was sent, since there is no terminal to ask in. Add --yes to upload."
        raise AisquareError("declined", message)
    if asks and not out.ask("Go on?"):
        raise AisquareError("declined", "Nothing was sent. A join code can still be used.")


def _settle_pool(
    out: Output, login: credentials.Login, doubtful: list[Json], *, keep_keys: bool, yes: bool
) -> credentials.Login:
    """Ask which keys may open the user pool.

    An admin issued the user's first key, so only the user knows who holds the others.
    """
    named = ", ".join(f"{key['id']} ({key['name']}, {key['created_at'][:10]})" for key in doubtful)
    if not login.opens_private:
        if doubtful:
            out.warn(f"These keys act as you, and open your user pool: {named}. {REVOKE_HINT}")
        return login
    if doubtful and not (keep_keys or yes):
        keep_keys = out.ask(f"These keys also open your user pool: {named}. Are they all yours?")
    settled = connections.settle_pool(login, keep_keys=keep_keys)
    if settled.token != login.token:
        out.warn("The key that you gave was replaced, since whoever issued it may have a copy.")
    if doubtful and not keep_keys:
        out.warn(
            f"Other keys could read and write your user pool, and no longer can: {named}. "
            f"{REVOKE_HINT} To let a machine of yours back in, log in there again with --keep-keys."
        )
    return settled


def _connect(here: Scope, login: credentials.Login, to: str, lines: list[str]) -> Json:
    matched, project = connections.connect(here.actor, login, here.place, to), here.place.project
    how = "a new project" if matched.created else f"the project {text.one_line(matched.name)}"
    lines.append(f"{project.name} is online, as {how} of the server.")
    return {
        **serializers.project(project),
        "server_project_id": matched.id,
        "created": matched.created,
    }


def _suggest_projects(
    out: Output, login: credentials.Login, identity: connections.Identity
) -> None:
    """Name the user's projects on the server, in case they logged in from the wrong folder."""
    online = set(links.of_login(login).values_list("server_project", flat=True))
    names: list[str] = []
    with suppress(KeyError, TypeError):
        names = [one["name"] for one in identity["projects"] if one["id"] not in online]
    if names:
        listed = text.one_line(", ".join(map(str, names[:PROJECTS_SHOWN])))
        out.warn(
            f"This folder was not recognised as a project that you are in: {listed}. Run "
            "`aisquare login` in a clone of one, or `aisquare project connect --to NAME` here."
        )


def _first_sync(out: Output, login: credentials.Login, lines: list[str]) -> Json:
    data, said, failure = sync(out, login)
    if failure:
        out.warn(f"{failure.message} `aisquare sync` goes on from where this stopped.")
    lines.append(said)
    return {"sync": data}


def _warnings(statuses: list[reports.PoolStatus], counts: dict[str, int]) -> Iterator[str]:
    if counts["refused"]:
        reason = next(item.reason for one in statuses for item in one.items()["refused"])
        refused = text.count(counts["refused"], "change was", "changes were")
        yield f"{refused} refused, and kept here. {reason} See `aisquare sync status`."
    if counts["conflicts"]:
        clashed = text.count(counts["conflicts"], "entry was", "entries were")
        yield f"{clashed} changed on two machines at once. See `aisquare sync status`."


def _failure(clients: list[replicas.PoolClient], counts: dict[str, int]) -> AisquareError | None:
    for client in clients:
        if problem := client.replica.problem:
            code, message = problem["error"], problem["message"]
            if code not in transport.FATAL:
                message = f"{client.name} was not synced. {message}"
            if code in (transport.AWAY, transport.NOT_LOGGED_IN) and counts["waiting"]:
                message += f" Waiting here: {text.count(counts['waiting'], 'change')}."
            return AisquareError(code, message)
    return None
