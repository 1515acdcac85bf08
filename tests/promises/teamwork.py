"""The scenario's part on a team server: the host serves its own home, and Ana joins."""

from tests.serving import serving


def play(host, member, run):
    run(host, "access init", "sam")
    with serving(host) as server:
        address = ("--url", server.url)
        run(host, "open", "--port", server.port)
        run(host, "access user add", "ana", *address)
        run(host, "access user update", "ana", "--cap", "+policy")
        run(host, "access key issue", "ana", "--join-code", *address)
        run(host, "access key revoke", run(host, "access key issue", "ana", "--program")["id"])
        run(host, "access recover", *address)
        entry = {"Content-Type": "application/json", **server.bearer}
        server.request("POST", "/api/v1/entries", '{"text": "Sent from afar"}', entry)
        guess = {"Content-Type": "application/json"}
        server.request("POST", "/api/v1/auth/join", '{"code": "wrong", "machine": "x"}', guess)
        run(host, "access user show", "ana")
        for name in ("user ls", "key ls", "log"):
            run(host, f"access {name}")
        run(member, "init", "--no-onboard")
        run(host, "serve", "--stop")


def finish(host, member, run):
    pass
