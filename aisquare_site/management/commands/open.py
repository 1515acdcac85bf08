from argparse import Namespace

from aisquare_site.server import control, listening
from memory import projects, scope
from memory.accounts import links
from memory.cli.arguments import Arg, action, flag
from memory.cli.base import AisquareCommand
from memory.core import text


class Command(AisquareCommand):
    @action(
        "Open the live board in your browser, starting the server if needed.\n\n"
        "A server started here stops after an hour unused, or with `aisquare serve --stop`.",
        "open --admin",
        flag("--admin", help="Open the admin in place of the board."),
        flag("--no-browser", help="Only print the one-time login link."),
        Arg("--port", type=listening.port_number, metavar="N", help="The server's port."),
    )
    def run(self, args: Namespace) -> None:
        project = projects.register(scope.resolve().place)
        page = "/admin/" if args.admin else "/"
        opened = control.open_board(project, args.port, page, self.out.hint)
        server = opened.server
        data = {"url": server.url, "login_url": opened.link, "started": opened.started}
        self.out.show(data | {"pid": server.pid}, opened.link)
        if args.no_browser or self.out.json or not control.show_in_browser(opened.link):
            self.out.hint(f"Open it in a browser. It works once, within {links.LIFETIME_MIN} min.")
        if opened.started:
            self.out.hint(
                f"The server stays in the background until it is unused for "
                f"{text.span(control.IDLE_S)}. `aisquare serve --stop` stops it now."
            )
