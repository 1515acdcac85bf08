"""The `open` command, which opens the web pages and starts a server if needed."""

from argparse import Namespace
from urllib.parse import urlencode

from aisquare_site.server import control, sockets
from bus import context
from memory.accounts import loginlinks
from memory.cli.arguments import Arg, action, flag
from memory.cli.base import AisquareCommand
from memory.core import text, transport
from memory.projects import places, scope
from memory.sync.links import online
from memory.sync.models import ServerLink


class Command(AisquareCommand):
    @action(
        "Open the project in your browser, starting the server if needed.\n\n"
        "That is the Memory page, or the live board once the project has a team.\n"
        "For a project that is online, it is the team server's board.\n"
        "A server started here stops after an hour unused, or with `aisquare serve --stop`.",
        "open --admin",
        flag("--admin", help="Open the admin instead."),
        flag("--no-browser", help="Only print the one-time login link."),
        flag("--local", help="This machine's own pages, though the project is online."),
        Arg("--port", type=sockets.port_number, metavar="N", help="The server's port."),
    )
    def run(self, args: Namespace) -> None:
        here, page = scope.resolve(), "/admin/" if args.admin else "/"
        if not (args.local or args.port) and (link := online(here.place.project.pk)):
            here.actor.require_person("open the team server's board")
            self._open_on_server(args, link, page)
            return
        project = places.register(here.place)
        if args.admin:
            page = f"{page}?project={project.pk}"
        elif not context.at(here.actor, here.place).bus.is_on:
            page = f"/memory/?project={project.pk}"
        opened = control.open_board(project, args.port, page, self.out.hint)
        server = opened.server
        data = {"url": server.url, "login_url": opened.link, "started": opened.started}
        self._show(args, data | {"pid": server.pid}, opened.link)
        if opened.started:
            self.out.hint(
                f"The server stays in the background until it is unused for "
                f"{text.span(control.IDLE_S)}. `aisquare serve --stop` stops it now."
            )

    def _open_on_server(self, args: Namespace, link: ServerLink, page: str) -> None:
        login = link.login()
        code = transport.call(login, "POST", "auth/link")["code"]
        query = {"code": code, "next": f"{page}?project={link.server_project}"}
        address = f"{login.url}/login?{urlencode(query, safe='/')}"
        data = {"url": login.url, "login_url": address, "started": False, "pid": None}
        self._show(args, data, address)

    def _show(self, args: Namespace, data: dict[str, object], address: str) -> None:
        self.out.show(data, address)
        if args.no_browser or self.out.json or not control.show_in_browser(address):
            self.out.hint(
                f"Open it in a browser. It works once, within {loginlinks.LIFETIME_MIN} min."
            )
