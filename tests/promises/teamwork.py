"""The scenario's part on a team server: the host serves its own home, and Ana joins."""

import json
from urllib.parse import urlsplit

from tests.serving import serving
from tests.world import inside

ANAS_SESSION = "eeeeeeee-0000-4000-8000-000000000000"


def play(host, member, run):
    run(host, "access init", "sam")
    with serving(host) as server:
        address = ("--url", server.url)
        run(host, "open", "--port", server.port)
        code = run(host, "access user add", "ana", *address)["join_code"]
        run(host, "access user update", "ana", "--cap=-delete")
        run(host, "access key issue", "ana", "--join-code", *address)
        run(host, "access key revoke", run(host, "access key issue", "ana", "--program")["id"])
        run(host, "access recover", *address)
        _post(server, "entries", server.token, text="Sent from afar")
        _post(server, "auth/join", "", code="wrong", machine="laptop")
        _join(host, member, run, code)
        # What is left of an upload that was cut short.
        token = run(member, "auth token")["token"]
        assert _post(server, "sync/parts", token, id=f"ctx_{'0' * 26}", number=0, data="{") == 204
        run(host, "access user show", "ana")
        for name in ("user ls", "key ls", "log"):
            run(host, f"access {name}")
        run(host, "serve", "--stop")
    member.remember("Written on a train")
    member.edit_file(ANAS_SESSION, "cart.py")
    member.hook("session-end", ANAS_SESSION)
    run(member, "sync status")


def finish(host, member, run):
    with serving(host, "--port", urlsplit(member.json("auth", "token")["url"]).port):
        [theirs] = member.json("context", "search", "afar")
        # The member has yet to hear of this, so it is the server that refuses.
        host.run("access", "user", "update", "ana", "--cap=-write")
        member.run("context", "edit", theirs["id"], "--add-tag", "far")
        member.run("sync", code=None)
        run(member, "sync status")
        run(member, "sync discard", theirs["id"])
        host.run("access", "user", "update", "ana", "--cap=+write")
        member.run("sync")
        advice = member.json("rule", "add", "Ask first", "--on-command", "make ship", "--block")
        member.run("sync")
        run(host, "policy accept", advice["id"])
        run(host, "policy add", "Never force-push", "--on-command", "git push --force*")
        run(member, "project disconnect")
        run(member, "project connect", "--yes")
        run(member, "logout")


def _join(host, member, run, code):
    member.git("fetch", "--quiet", host.repo, "main")
    member.git("reset", "--quiet", "--hard", "FETCH_HEAD")
    run(member, "init", "--no-onboard")
    member.remember("Refunds are in cents too")
    run(member, "login", code, "--yes")
    for name in ("auth rotate", "auth status", "whoami"):
        run(member, name)
    member.start(ANAS_SESSION, "coder")
    run(member, "note", "Hello from Ana", env=inside(ANAS_SESSION))
    run(member, "sync now")


def _post(server, route, token, **body):
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
    return server.request("POST", f"/api/v1/{route}", json.dumps(body), headers).status
