"""Defines `aisquare brain`, which manages the local model."""

from argparse import Namespace
from collections.abc import Iterator

from memory.access import actors
from memory.cli.arguments import Arg, action, flag
from memory.cli.base import AisquareCommand
from memory.cli.output import facts
from memory.core import text
from memory.embeddings import active_model, cli, services


class Command(AisquareCommand):
    help = "Manage the local model that finds memories by meaning."

    @action(
        "Download a model, or take one from a folder, and embed every entry.",
        "brain enable",
        Arg(
            "source",
            nargs="?",
            metavar="NAME|FOLDER",
            help="An ONNX model, with any @REVISION after its name "
            f"(default: the one that is on, or else {active_model.DEFAULT}).",
        ),
        flag("--no-wait", help="Leave the embedding to the background worker."),
    )
    def enable(self, args: Namespace) -> None:
        cli.enable(self.out, actors.from_environment(), args.source, wait=not args.no_wait)
        now = services.get_status()
        self.out.confirm(now, _describe(now))

    @action("Show which model is on, and how many entries it has embedded.", "brain status")
    def status(self, args: Namespace) -> None:
        now = services.get_status()
        self.out.show(now, _describe(now))

    @action("Go back to keywords alone, and delete the model and its vectors.", "brain disable")
    def disable(self, args: Namespace) -> None:
        services.disable(actors.from_environment())
        now = services.get_status()
        self.out.confirm(now, _describe(now))


def _describe(now: services.EmbeddingStatus) -> Iterator[str]:
    if now.model is None:
        yield "No model is on, so search is by keywords. `aisquare brain enable` adds meaning."
        return
    waiting = f"{now.pending:,}"
    if not now.problem:
        waiting += "; `aisquare worker --drain` embeds them now"
    yield from facts(
        [
            ("model", f"{now.model.name} ({now.model.dimensions} dimensions)"),
            ("embedded", text.count(now.embedded, "entry", "entries")),
            ("waiting", now.pending and waiting),
            ("problem", now.problem),
        ]
    )
