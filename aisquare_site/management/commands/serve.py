"""The `serve` command, which runs the web server or the stdio MCP server."""

from argparse import Namespace
from contextlib import nullcontext
from functools import partial

from aisquare_site import spawn
from aisquare_site.server import control, registry, sockets
from aisquare_site.server.site import Site
from aisquare_site.settings import deployment
from memory.accounts import keys, loginlinks
from memory.background import worker_is_wanted
from memory.cli.arguments import Arg, Either, UsageError, action, flag, positive, repeated
from memory.cli.base import AisquareCommand
from memory.cli.output import facts
from memory.core import text
from memory.core.errors import AisquareError
from memory.projects import scope
from memory.store import schema


class Command(AisquareCommand):
    @action(
        "Serve the board, the admin, the REST API and MCP on one port.\n\n"
        "It prints a one-time login link, unless --quiet. With -v it logs each request.",
        "serve --port 8747",
        Arg(
            "--port",
            type=sockets.port_number,
            metavar="N",
            help=f"Default AISQUARE_SERVE_PORT or {sockets.DEFAULT_PORT}; 0 takes a free one.",
        ),
        Arg("--bind", metavar="HOST", help=f"Where to listen (default {sockets.LOOPBACK})."),
        repeated("--allow-host", "NAME", "Also answer to this name.", type=sockets.host_name),
        Arg("--exit-when-idle", type=positive, metavar="SECS", help="Stop once unused so long."),
        Either(
            flag("--stdio", help="Serve only MCP, on standard input and output."),
            flag("--show-token", help="Print the MCP address and the bearer token."),
            flag("--new-token", help="Replace the bearer token, and print the new one."),
            flag("--stop", help="Stop this home's servers, or the one on --port."),
        ),
        needs_store=False,
    )
    def run(self, args: Namespace) -> None:
        if args.stop:
            stopped = [server.url for server in control.stop(args.port)]
            said = f"Stopped {', '.join(stopped)}." if stopped else "No server was running."
            self.out.confirm({"stopped": len(stopped), "urls": stopped}, said)
            return
        schema.ensure()
        if args.stdio:
            self._serve_stdio(args)
        elif args.show_token or args.new_token:
            self._show_token(args)
        else:
            self._serve_http(args)

    def _serve_stdio(self, args: Namespace) -> None:
        if args.port is not None or args.bind or args.allow_host or args.exit_when_idle:
            raise UsageError("--stdio uses no port. Leave out either it or the other options.")
        # The MCP SDK is slow to load, and `serve --stop` and `--help` do not need it.
        from aisquare_site.server.mcp import stdio

        if self.out.caller.stdin_is_terminal:
            self.out.hint("Waiting for an MCP client on standard input. Ctrl-D ends it.")
        stdio.run()

    def _show_token(self, args: Namespace) -> None:
        project, port = scope.resolve().place.project, sockets.wanted_port(args.port)
        if server := control.find(project, args.port):
            url = server.url
            if server.project_id != project.pk:
                self.out.hint(f"That server is in another project. Add ?project={project.pk}")
        else:
            bind = (args.bind or sockets.LOOPBACK).strip("[]")
            port = port or sockets.DEFAULT_PORT
            url = sockets.url(sockets.reachable(bind), port)
            if sockets.is_taken(bind, port):
                self.out.warn(
                    f"Another program is using port {port}. Do not send it this token; "
                    "run `aisquare serve --port N` and use that port."
                )
            else:
                self.out.hint("No server is running. Start one with `aisquare serve`.")
        data = {
            "url": f"{deployment.public_url() or url}/mcp",
            "token": keys.owner_token(renew=args.new_token),
        }
        self.out.show(data, facts(data.items()))

    def _serve_http(self, args: Namespace) -> None:
        bind, port = args.bind or sockets.LOOPBACK, sockets.wanted_port(args.port)
        if any(server.port == port for server in registry.running()):
            message = (
                f"Your server is already running on port {port}. Log in with `aisquare open`, "
                "stop it with `aisquare serve --stop`, or choose another --port."
            )
            raise AisquareError("port_busy", message, str(port))
        with sockets.listen(bind, port) as listener:
            # These load uvicorn and the MCP SDK, which are slow to load too.
            from aisquare_site.server import runner
            from memory.mcp import calls

            is_exposed = sockets.is_exposed(address := listener.getsockname()[0])
            names = sockets.machine_names(bind) if is_exposed else (address,)
            site = Site.here((*names, *(args.allow_host or ())), is_exposed=is_exposed)
            # A bad AISQUARE_SERVE_CLIENT is refused now, and not at each call.
            calls.current_actor()
            keys.ensure_owner_token()
            if is_exposed:
                self.out.warn(
                    f"Other machines can reach {bind}, over plain HTTP: whoever sees the traffic "
                    "can read your memory and take the token. Prefer an SSH tunnel or a TLS proxy."
                )
                self.out.hint(f"It answers to this machine's addresses and to {', '.join(names)}.")
            announce = partial(self._announce, site)
            idle_s = args.exit_when_idle
            with spawn.beside() if worker_is_wanted() else nullcontext():
                runner.run(site, listener, announce, idle_s=idle_s, verbose=self.out.verbose)

    def _announce(self, site: Site, server: registry.RunningServer) -> None:
        link = None if self.out.quiet else control.login_link(server.url)
        data = {"url": server.url, "login_url": link, "project_id": site.project.pk}
        url = deployment.public_url() or server.url
        rows = [
            ("  Log in", link),
            ("  MCP", f"{url}/mcp"),
            ("  API", f"{url}/api/v1/docs"),
        ]
        heading = f"Serving {text.one_line(site.project.name)} at {server.url}"
        self.out.confirm(data | {"pid": server.pid}, [heading, *facts(rows)])
        self.out.caller.stdout.flush()
        self.out.hint(
            f"The link works once, within {loginlinks.LIFETIME_MIN} minutes; `aisquare open` makes "
            "another. `aisquare serve --show-token` gives the token. Ctrl-C stops the server."
        )
