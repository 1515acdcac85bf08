"""The `login` command, which signs in to a team server."""

from argparse import Namespace
from getpass import getpass

from memory.cli.arguments import Arg, UsageError, action, flag, text_or_stdin
from memory.cli.base import AisquareCommand
from memory.core import credentials
from memory.projects import scope
from memory.sync import cli
from memory.sync.arguments import PLAIN_HTTP, YES


class Command(AisquareCommand):
    @action(
        "Sign in to a team server, and put this project online.\n\n"
        "Give a join code, or an address and a key. With - or a pipe, the code or key is read\n"
        "from standard input. When you are signed in, plain `login` puts this project online.",
        "login asq_join_…",
        Arg("given", nargs="*", metavar="CODE | URL KEY", help="From `access user add`."),
        Arg("--url", default="", help="The server (default: the code's, or the setting api_url)."),
        PLAIN_HTTP,
        YES,
        flag("--keep-keys", help="Your other keys are all yours, and may open your user pool."),
    )
    def run(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        urls = [word for word in [args.url, *args.given] if "://" in word] or [args.url]
        secrets = [word for word in args.given if word and "://" not in word]
        if len(urls) > 1 or len(secrets) > 1:
            raise UsageError("Give one join code, or one address such as https://… and one key.")
        here, url = scope.resolve(), urls[0]
        if not (secrets or url) and credentials.load():
            self.out.confirm(*cli.connect(self.out, here, yes=args.yes))
            return
        secret = text_or_stdin(secrets[0]) if secrets else self._asked_for()
        options = {
            "allow_plain_http": args.allow_plain_http,
            "yes": args.yes,
            "keep_keys": args.keep_keys,
        }
        self.out.confirm(*cli.log_in(self.out, here, secret, url, **options))

    def _asked_for(self) -> str:
        is_typed = self.out.caller.stdin_is_terminal
        try:
            secret = getpass("Join code or key: ") if is_typed else text_or_stdin("-")
        except EOFError:
            secret = ""
        if not secret.strip():
            raise UsageError("Give a join code. An admin makes one: `aisquare access user add`.")
        return secret
