"""The `skill` command, for the skills in the store."""

import os
from argparse import Namespace
from collections.abc import Iterable, Iterator

from memory.cli import entries
from memory.cli.arguments import AS, Arg, action, flag, repeated
from memory.cli.base import AisquareCommand
from memory.cli.output import facts
from memory.cli.several import Several
from memory.core import text
from memory.exchange.bundles import MANIFEST, BundleFile
from memory.projects import places, scope
from memory.skills import folders, installer, selectors, serializers, services, shipped
from memory.skills.models import Confidence
from memory.skills.selectors import SkillCard


def _named(args: Namespace, name: str) -> str:
    here = scope.resolve(args.acting_as)
    return selectors.get(here.actor, here.place, name, args.pool).of.name


NAMES = Several("name", _named, metavar="NAME", help="A skill's name.")


class Command(AisquareCommand):
    help = "Store, read and export skills: folders with a SKILL.md."

    @action(
        "Store a skill's folder. Adding it again makes a revision.",
        "skill add ./deploy-web",
        Arg("folder", metavar="DIR", help="A folder with a SKILL.md."),
        entries.POOL,
        repeated("--tag", "TAG", "A tag."),
        AS,
    )
    def add(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        name, files = folders.read_skill(self.out.caller.path(args.folder))
        here = scope.resolve(args.acting_as)
        bundle = services.Bundle(files, name, args.pool, args.tag or ())
        stored = services.store(here.actor, here.place, bundle)
        entry = stored.entry
        card = selectors.get(here.actor, here.place, name, entry.pool)
        verb = "Added" if stored.created else "Revised" if stored.changed else "Unchanged"
        self.out.confirm(
            {**serializers.whole_skill(card), "created": stored.created, "changed": stored.changed},
            f"{verb}: {name} ({entry.pool} pool, {_counted(files)}, "
            f"revision {entry.revision}, id {entry.short_id})",
        )
        for warning in stored.warnings:
            self.out.warn(warning)

    @action(
        "List the skills of this project and the user pool, then the starters.",
        "skill list --confidence low",
        entries.POOL,
        Arg("--confidence", help=f"Only earned ones at this: {', '.join(Confidence.values)}."),
    )
    def list_(self, args: Namespace) -> None:
        here = scope.resolve()
        cards = selectors.listed(here.actor, here.place, pool=args.pool, confidence=args.confidence)
        self.out.show(map(serializers.skill_card, cards), (card.line for card in cards))
        self.out.hint("Read one with `aisquare skill show NAME`." if cards else "No such skills.")

    @action(
        "Show a skill. In a session, that counts as a use.",
        "skill show deploy-web --file references/rollback.md",
        NAMES.to_read(),
        Arg("--file", metavar="PATH", help="Show this text file of the skill instead."),
        entries.POOL,
        AS,
    )
    def show(self, args: Namespace) -> None:
        card = self._get_and_count_use(args)
        if args.file:
            file = card.file(args.file)
            said = file.text()
            self.out.show(
                {**serializers.skill_file(file), "text": said},
                said.removesuffix("\n"),
                verbatim=True,
            )
        else:
            self.out.show(serializers.whole_skill(card), _details(card))

    @action(
        "Write a skill to DIR/NAME, byte for byte as it was added.",
        "skill export deploy-web .agents/skills",
        NAMES,
        Arg("folder", metavar="DIR", help="Where its folder goes."),
        flag("--force", help="Replace files and links that are in the way."),
        entries.POOL,
        AS,
    )
    def export(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        card = self._get_and_count_use(args)
        files, folder = card.files(), self.out.caller.path(args.folder) / card.of.name
        with folders.naming_os_errors(folder):
            if not args.force:
                folders.require_room(files, folder)
            folders.write(files, folder)
        self.out.confirm(
            {"name": card.of.name, "path": folder, "bundle": map(serializers.skill_file, files)},
            f"Wrote {_counted(files)} to {folder}",
        )
        for file in files:
            if file.redacted:
                self.out.warn(f"{file.path} differs from the original: a secret was redacted.")

    @action(
        "Remove a skill; `context restore` brings it back.",
        "skill remove deploy-web",
        NAMES,
        entries.POOL,
        AS,
    )
    def remove(self, args: Namespace) -> None:
        here = scope.resolve(args.acting_as)
        card = selectors.get(here.actor, here.place, args.name, args.pool)
        entry = services.remove(here.actor, card)
        self.out.confirm(
            {"removed": entry.uid, "name": card.of.name},
            f"Removed. To undo: aisquare context restore {entry.short_id}",
        )

    @action(
        "Install one of aisquare's own guides in this project, for every agent.",
        "skill init aisquare-bus",
        Arg(
            "name",
            nargs="?",
            default=shipped.DEFAULT_GUIDE,
            metavar="NAME",
            help=f"One that `aisquare skills` lists (default {shipped.DEFAULT_GUIDE}).",
        ),
        flag("--full", help="Copy the whole guide, not a stub that asks for it."),
        flag("--no-symlink", help="Give each agent a copy, not a link."),
        flag("--force", help="Replace files of your own that are in the way."),
    )
    def init(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        guide, place = shipped.guide(args.name), places.locate(self.out.caller.folder())
        # On Windows a link needs a privilege, and git checks one out as a plain file.
        symlink = not args.no_symlink and os.name != "nt"
        done = installer.install(
            guide, place.top, full=args.full, symlink=symlink, force=args.force
        )
        # So that `upgrade` knows where to look.
        places.register(place)
        verb = "Linked from" if symlink else "Copied to"
        self.out.confirm(
            {"name": guide.name, "path": done.folder, "links": done.links, "full": args.full},
            [f"Installed {done.folder}", *(f"{verb} {link}" for link in done.links)],
        )

    def _get_and_count_use(self, args: Namespace) -> SkillCard:
        """Return the named skill, and count a use of it."""
        here = scope.resolve(args.acting_as)
        card = selectors.get(here.actor, here.place, args.name, args.pool)
        services.use(here.actor, card)
        return card


def _details(card: SkillCard) -> Iterator[str]:
    data, entry = serializers.skill_card(card), card.entry
    others = [file.label for file in card.files() if file.path != MANIFEST]
    used = f"{data['confidence']}, used in {text.count(data['sessions'], 'session')}"
    author = entry.byline if entry else "aisquare"
    if entry and entry.needs_review:
        author += ", not reviewed"
    yield from facts(
        [
            ("name", card.of.name),
            ("id", entry and f"{entry.uid}, revision {entry.revision}"),
            ("pool", data["pool"]),
            ("author", author),
            ("confidence", entry and used),
            ("stale", entry and entry.stale_reason),
            ("files", text.shorten(", ".join(others), 2_000)),
        ]
    )
    yield f"\n{card.text}"


def _counted(files: Iterable[BundleFile]) -> str:
    return text.count(sum(not file.is_folder for file in files), "file")
