"""Logs in and out, and puts projects online or offline. Call these inside `runner.sync_lock`."""

import socket
from dataclasses import replace
from typing import Any

from memory.access.actors import Actor
from memory.accounts import joincodes, keys, tokens
from memory.core import caller, config, credentials, git, paths, remotes, text, transport
from memory.core.credentials import Login
from memory.core.errors import AisquareError
from memory.projects import places
from memory.signals import ask
from memory.store.transactions import writing
from memory.sync import links, signals
from memory.sync.client import replicas
from memory.sync.models import Replica, ServerLink
from memory.sync.protocol import MatchedProject, RepositoryIdentity, folder_digest

Identity = dict[str, Any]


def build_login(secret: str, url: str, *, allow_plain_http: bool) -> Login:
    """Build the login for a join code or a key, and check it without contacting the server."""
    if joincodes.is_code(secret):
        stated, token = joincodes.parse(secret)[0], ""
    elif tokens.SHAPE.fullmatch(token := secret.strip().strip("\ufeff\"'")):
        stated = _configured_url()
    else:
        message = "That is neither a join code nor a key. Both start with asq_; copy all of it."
        raise AisquareError("invalid_value", message)
    if not (url or stated):
        message = "A key needs its server: give --url URL, or `aisquare config set api_url URL`."
        raise AisquareError("invalid_value", message)
    who = caller.current()
    ca_file = who.env.get("SSL_CERT_FILE", "")
    login = Login(
        transport.address(url or stated).removesuffix(transport.API_ROOT.rstrip("/")),
        token,
        is_own_key=not token,
        allow_plain_http=allow_plain_http,
        ca_file=ca_file and str(who.path(ca_file)),
        profile=config.profile(),
    )
    _refuse_own_server(login)
    return login


def log_in(actor: Actor, login: Login, secret: str) -> tuple[Login, Identity]:
    """Log in and save the key. Projects linked under another server or user go offline."""
    # Create the folder first: failing to save the key later would waste the join code.
    paths.private_folder(credentials.folder())
    try:
        if login.token:
            identity = transport.call(login, "GET", "auth/me")
        else:
            body = {"code": joincodes.parse(secret)[1], "machine": socket.gethostname()[:60]}
            identity = transport.call(login, "POST", "auth/join", body)
        login = _with_identity(login, identity)
        for link in ServerLink.objects.filter(profile=login.profile):
            if not link.is_of(login):
                disconnect(actor, link)
        # No job may send the user pool before `settle_pool` has decided who else can read it.
        is_settled = identity.get("doubtful_keys") is None
        credentials.save(login if is_settled else replace(login, opens_private=False))
    finally:
        credentials.tidy()
    return login, identity


def settle_pool(login: Login, *, keep_keys: bool) -> Login:
    """Make this key the only one that opens the user pool, unless `keep_keys`, and save it."""
    if not keep_keys:
        if not login.is_own_key:
            # The person who issued this key may have kept a copy.
            login = replace(rotate(), opens_private=True)
        transport.call(login, "POST", "auth/claim", {})
    credentials.save(login)
    return login


def log_out(actor: Actor) -> str:
    """Take every project offline and delete the key. Return a warning if it was not revoked."""
    profile, warning = config.profile(), ""
    for link in ServerLink.objects.filter(profile=profile):
        disconnect(actor, link)
    try:
        if (login := credentials.require()).is_own_key:
            transport.call(login, "POST", "auth/logout", {}, timeout=10)
        else:
            warning = "The key that you gave stays valid, until `aisquare access key revoke`."
    except AisquareError as problem:
        if problem.code != transport.NOT_LOGGED_IN:
            warning = f"{problem.message} The key is gone from here; ask an admin to revoke it."
    credentials.forget(profile)
    return warning


def rotate() -> Login:
    """Replace the key, and return the new login.

    The old key works until the new one is first used, so the new one is saved before its first use.
    """
    login = credentials.require()
    token = str(transport.call(login, "POST", "auth/rotate", {})["token"])
    login = replace(login, token=token, is_own_key=True)
    credentials.save(login)
    transport.call(login, "GET", "auth/me")
    return login


def connect(actor: Actor, login: Login, place: places.Place, to: str = "") -> MatchedProject:
    """Find or create this project on the server, and link the two."""
    link = links.online(place.project.pk)
    if link and link.profile != login.profile:
        message = (
            f"{place.project.name} is online under the profile {link.profile}. "
            "Run `aisquare project disconnect` first."
        )
        raise AisquareError("invalid_state", message)
    asked = repository_of(place)
    asked.project = to or (link.server_project if link else "")
    try:
        reply = transport.call(login, "POST", "sync/projects", asked.wire())
    except AisquareError as problem:
        if problem.code != "not_found" or to or not link:
            raise
        reply = transport.call(login, "POST", "sync/projects", repository_of(place).wire())
    matched = replicas.parse_response(MatchedProject, reply)
    if link is None or link.server_project != matched.id:
        _link(actor, login, place, matched, link)
    return matched


def disconnect(actor: Actor, link: ServerLink) -> None:
    """Take a project offline. Its sync state is kept, so reconnecting sends only what is new."""
    signals.project_disconnecting.send(None, actor=actor, link=link)
    with writing():
        ServerLink.objects.filter(pk=link.pk).delete()
        Replica.objects.filter(profile=link.profile, scope=link.project_id).update(problem={})


def repository_of(place: places.Place) -> RepositoryIdentity:
    """Return the facts by which the server recognises this project's repository."""
    found = git.find(place.top, jj=True) if place.top.is_dir() else None
    remote = remotes.address(found) if found else ""
    shared = git.shared_remote(remote)
    return RepositoryIdentity(
        name=place.project.name,
        remote=shared,
        folder=folder_digest(remote) if remote and not shared else "",
        first_commit=found.first_commit() if found else "",
    )


def _link(
    actor: Actor, login: Login, place: places.Place, matched: MatchedProject, old: ServerLink | None
) -> None:
    if twin := links.of_login(login).filter(server_project=matched.id).first():
        message = (
            f"The server's {text.one_line(matched.name)} is online here already, as "
            f"{twin.project.root}. Run `aisquare project disconnect` there first."
        )
        raise AisquareError("invalid_state", message)
    if old:
        disconnect(actor, old)
    with writing():
        fields = {"profile": login.profile, "url": login.url, "user": login.user}
        link = ServerLink.objects.update_or_create(
            fields | {"server_project": matched.id}, project=places.register(place)
        )[0]
    signals.project_connected.send(None, actor=actor, link=link)


def _with_identity(login: Login, identity: Any) -> Login:
    try:
        user, key = identity["user"], identity["key"]
        name, token = text.one_line(user["name"])[:150], str(identity.get("token", login.token))
        is_member, is_personal = user["role"], key["personal"]
    except (KeyError, TypeError, AttributeError):
        message = f"{login.url} does not answer as an aisquare server does. Check the address."
        raise AisquareError("bad_reply", message) from None
    if not is_member:
        message = "That server has no users yet. Run `aisquare access init` on its machine."
        raise AisquareError("invalid_state", message)
    if not is_personal:
        message = "That key is for programs. Get a code: `aisquare access key issue --join-code`."
        raise AisquareError("not_allowed", message)
    return replace(login, token=token, user=name, opens_private=bool(key.get("opens_private")))


def _configured_url() -> str:
    url = config.get("api_url")
    if url and not transport.is_predecessor(url):
        return str(url)
    return login.url if (login := credentials.load()) else ""


def _refuse_own_server(login: Login) -> None:
    url = transport.checked(login)
    ports = ask(signals.server_ports_requested)
    is_here = transport.is_loopback(url.hostname or "") and url.port in ports
    if is_here or keys.authenticate(login.token):
        message = (
            "This home is that server's own store, so it has everything and needs no login. "
            "To try a second machine here, set AISQUARE_HOME to another folder."
        )
        raise AisquareError("invalid_state", message)
