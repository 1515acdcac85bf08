"""The `access` command: a team server's users, roles, keys and audit log."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from memory.access import actors, rights
from memory.access.roles import Capability, Role
from memory.accounts import grants, serializers, users
from memory.accounts.cli import AccessBackend, LocalAccess, RemoteAccess
from memory.accounts.operations import LOG_ROWS
from memory.cli.arguments import Arg, Either, UsageError, action, flag, limit, repeated
from memory.cli.base import AisquareCommand
from memory.cli.output import columns, facts
from memory.cli.several import Several
from memory.core import credentials, git, transport
from memory.projects import scope

Json = dict[str, Any]

NAME = Arg("name", metavar="NAME", help="The user.")
OPTIONAL_NAME = Arg("name", nargs="?", default="", metavar="NAME", help="The user (default: you).")
CAP = repeated("--cap", "CHANGES", f'"+x,-y", of {", ".join(Capability.values)}.')
URL = Arg("--url", default="", help="The server's address, as the user's machine reaches it.")
EXPIRES = Arg(
    "--expires",
    default="",
    metavar="SPAN",
    help=f"How long the join code lasts, as 30m or 7d (default {grants.CODE_LIFETIME}).",
)


class Command(AisquareCommand):
    help = "Manage a team server's users, roles and keys, and read its audit log."
    groups = {"user": "Add, list and change users.", "key": "Issue, list and revoke keys."}
    aliases = {"ls": ["list"]}

    @action(
        "Make this store a team server, with you as its owner.",
        "access init",
        Arg("name", nargs="?", metavar="NAME", help="How others see you (default: owner)."),
    )
    def init(self, args: Namespace) -> None:
        self.backend().require_own_machine("access init")
        owner, is_new = users.start(actors.from_environment(), args.name or "")
        said = f"Access control is on, and {owner} is the owner."
        data = {**serializers.user(owner), "already_initialized": not is_new}
        self.out.confirm(
            data, said if is_new else f"Access control was on already. You are {owner}."
        )
        self.out.hint("Invite someone to this project: aisquare access user add NAME --role writer")

    @action(
        "Add a user to this project, and print their join code.",
        "access user add ana --role writer --url https://memory.example.com",
        NAME,
        Arg("--role", choices=Role.values, default="writer", help="Default: writer."),
        CAP,
        Either(
            repeated("--project", "NAME", "A project to join, in place of this one."),
            flag("--no-project", help="Join no project yet."),
        ),
        URL,
        EXPIRES,
    )
    def user_add(self, args: Namespace) -> None:
        backend = self._backend_for_change("add a user")
        user = backend.add_user(
            name=args.name,
            role=args.role,
            cap=",".join(args.cap or ()),
            projects=[] if args.no_project else backend.projects(args.project or ["."]),
            url=args.url or backend.address(),
            expires=args.expires,
        )
        self.out.hint(f"Added {user['name']} as {user['role']}, in {_projects(user)}.")
        if not (args.project or args.no_project or git.find(scope.resolve().place.top)):
            self.out.hint(
                "This folder is no git repository, so no clone will find that project by itself. "
                f"For another: aisquare access user update {user['name']} --add-project NAME"
            )
        self._show_code(user, user["name"])

    @action("List the users.", "access user ls")
    def user_ls(self, args: Namespace) -> None:
        users = self.backend().list_users()
        self.out.show(users, columns([u["name"], _role(u), _projects(u)] for u in users))

    @action("Show a user's role, projects and keys.", "access user show ana", OPTIONAL_NAME)
    def user_show(self, args: Namespace) -> None:
        user = self.backend().show_user(args.name)
        self.out.show(user, [*_user_lines(user), *_credential_lines(user)])

    @action(
        "Change a user's role, capabilities or projects, or disable them.\n\n"
        "It takes effect on their next request.",
        'access user update ana --cap "+policy,-delete"',
        NAME,
        Arg("--role", choices=Role.values, help="The new role."),
        CAP,
        Either(
            flag("--disable", help="Refuse all their keys and browsers. What they wrote stays."),
            flag("--enable", help="Let them in again."),
        ),
        repeated("--add-project", "NAME", "Add them to a project; . is this one."),
        repeated("--remove-project", "NAME", "Take them out of a project; . is this one."),
    )
    def user_update(self, args: Namespace) -> None:
        backend = self._backend_for_change("change a user")
        user = backend.update_user(
            args.name,
            role=args.role,
            cap=",".join(args.cap) if args.cap else None,
            disabled=args.disable if args.disable or args.enable else None,
            add_projects=backend.projects(args.add_project or []),
            remove_projects=backend.projects(args.remove_project or []),
        )
        self.out.confirm(user, _user_lines(user))

    @action(
        "Print a new key, or a join code for another machine. It is shown once.",
        "access key issue ana --join-code",
        OPTIONAL_NAME,
        Either(
            flag("--join-code", help="Print a join code, which is traded once for a key."),
            flag("--program", help="A key for REST and MCP only, which never speaks for a person."),
        ),
        Arg("--name", dest="label", default="", metavar="LABEL", help="What the key is for."),
        URL,
        EXPIRES,
    )
    def key_issue(self, args: Namespace) -> None:
        if (args.url or args.expires) and not args.join_code:
            raise UsageError("--url and --expires are for a join code. Add --join-code.")
        backend = self._backend_for_change("issue a key")
        issued = backend.issue_key(
            user=args.name,
            name=args.label,
            personal=not args.program,
            url=(args.url or backend.address()) if args.join_code else "",
            expires=args.expires,
        )
        if args.join_code:
            self._show_code(issued, issued["user"])
        else:
            self.out.show(issued, issued["token"])
            self.out.hint(f"That is {issued['id']} of {issued['user']}. It cannot be shown again.")
        if not issued["opens_private"]:
            self.out.hint(
                f"You could keep it, so it does not open {issued['user']}'s user pool. For one "
                "that does, they issue it themselves, or it is issued on the server's machine."
            )

    @action(
        "List keys and unused join codes.",
        "access key ls ana",
        Arg("name", nargs="?", default="", metavar="NAME", help="Only this user's."),
    )
    def key_ls(self, args: Namespace) -> None:
        held = self.backend().list_keys(args.name)
        self.out.show(held, _credential_lines(held))
        if not any(held.values()):
            self.out.hint("No keys yet. Make one with `aisquare access key issue NAME`.")

    @action(
        "Revoke a key or an unused join code. It takes effect on the next request.",
        "access key revoke key_3",
        Several(
            "id",
            None,
            metavar="ID",
            help="As `access key ls` shows it, or a user's name for all of theirs.",
        ),
    )
    def key_revoke(self, args: Namespace) -> None:
        done = self._backend_for_change("revoke a key").revoke_key(args.id)
        self.out.confirm(done, f"Revoked {done['revoked']} of {done['user']}.")

    @action(
        "Show who wrote what, and who was refused. The newest is last.",
        "access log --deny-only",
        flag("--deny-only", help="Only refusals."),
        Arg("--user", default="", metavar="NAME", help="Only this user's."),
        Arg("--since", default="", metavar="WHEN", help="As 2h, 7d or 2026-01-31."),
        limit(LOG_ROWS),
    )
    def log(self, args: Namespace) -> None:
        rows = self.backend().read_log(
            deny_only=args.deny_only, user=args.user, since=args.since, limit=args.limit
        )
        self.out.show(rows, columns(map(_audit_row, rows)))
        if not rows:
            self.out.hint("Nothing like that was recorded.")

    @action(
        "Get back in: make a user an enabled owner, and print a join code.\n\n"
        "It works only on the server's own machine, and also lifts the limit on failed logins.",
        "access recover",
        Arg("name", nargs="?", default="", metavar="NAME", help="Default: the first owner."),
        URL,
    )
    def recover(self, args: Namespace) -> None:
        backend, actor = self.backend(), actors.from_environment()
        backend.require_own_machine("access recover")
        url = transport.address(args.url or backend.address())
        owner = users.recover(actor, args.name)
        code = grants.invite(actor, owner, url)
        self.out.hint(f"{owner} is an enabled owner.")
        self._show_code({**code, **serializers.user(owner)}, owner.username)

    def backend(self) -> AccessBackend:
        """Return the server that this home is logged in to, unless it is a server itself."""
        login = None if rights.is_team() else credentials.load()
        if login is None:
            return LocalAccess(self.own_address)
        self.out.caller.require_own_process()
        return RemoteAccess(login, self.id_on_server)

    def own_address(self) -> str:
        """Return the address of this home's server. The site, which runs it, overrides this."""
        raise UsageError("Give the server's address with --url.")

    def id_on_server(self, project_id: str) -> str | None:
        """Return the server's id for a project that is online. The site overrides this."""
        return None

    def _backend_for_change(self, operation: str) -> AccessBackend:
        actors.from_environment().require_person(operation)
        return self.backend()

    def _show_code(self, data: Json, name: str) -> None:
        self.out.hint(
            f"For {name} to run in their clone, once, by {_to_minute(data['expires_at'])} UTC:"
        )
        self.out.show(data, ("" if self.out.quiet else "aisquare login ") + data["join_code"])
        if doubt := transport.doubt_about(data["url"]):
            self.out.hint(doubt)


def _to_minute(timestamp: str) -> str:
    return timestamp[:16].replace("T", " ")


def _role(user: Json) -> str:
    words = [user["role"] or "no role", *user["exceptions"]]
    if user["disabled"]:
        words.append("disabled")
    return " ".join(words)


def _projects(user: Json) -> str:
    return ", ".join(project["name"] for project in user["projects"]) or "no project"


def _user_lines(user: Json) -> Iterator[str]:
    may = ", ".join(user["capabilities"]) or "nothing"
    rows = [("name", user["name"]), ("role", _role(user)), ("may", may), ("in", _projects(user))]
    return facts(rows)


def _credential_lines(held: Json) -> Iterator[str]:
    keys = [[key["id"], key["user"], key["name"], _key_usage(key)] for key in held["keys"]]
    codes = [
        [code["id"], code["user"], "join code", f"until {_to_minute(code['expires_at'])}"]
        for code in held["join_codes"]
    ]
    return columns([*keys, *codes])


def _key_usage(key: Json) -> str:
    marks = [f"used {_to_minute(key['last_used_at'])}" if key["last_used_at"] else "never used"]
    if not key["personal"]:
        marks.append("for programs")
    if not key["opens_private"]:
        marks.append("no user pool")
    return ", ".join(marks)


def _audit_row(row: Json) -> list[str]:
    times = f" ({row['times']:,} times)" if row["times"] > 1 else ""
    return [
        _to_minute(row["at"]),
        row["user"] or row["address"] or "-",
        row["surface"],
        "ok" if row["allowed"] else "REFUSED",
        row["project"] or "-",
        f"{row['action']} {row['ref'] or ''}".strip() + times,
    ]
