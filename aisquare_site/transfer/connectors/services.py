"""Adds, finds and removes connectors."""

import re
from datetime import timedelta
from itertools import count

from django.utils import timezone

from aisquare_site.transfer.connectors import runner
from aisquare_site.transfer.connectors.base import Options
from aisquare_site.transfer.connectors.kinds import KINDS
from aisquare_site.transfer.connectors.mirror import RETIRED, ConnectorMirror
from aisquare_site.transfer.models import Connector
from memory.access.actors import Actor
from memory.core import config, intake, limits, text
from memory.core.errors import AisquareError
from memory.models import Project
from memory.projects import places
from memory.store.transactions import writing

MIN_INTERVAL, MAX_INTERVAL = timedelta(minutes=1), timedelta(days=365)
_NAME = re.compile(r"\w[\w.-]*")


def add(
    actor: Actor,
    place: places.Place,
    kind: str,
    typed: str | None,
    options: Options,
    *,
    every: timedelta,
    name: str = "",
) -> Connector:
    """Check and save a new connector. `typed` is its source as the user gave it."""
    actor.require_person("add a connector")
    source = KINDS[intake.choice(kind, "kind of connector", KINDS)]
    name = intake.line(name, "name", most=limits.NAME_CHARS).lower()
    for option in options.keys() - source.options:
        raise _invalid(
            f"A {source.name} connector has no --{option.replace('_', '-')}. Leave it out."
        )
    if not MIN_INTERVAL <= every <= MAX_INTERVAL:
        raise _invalid("Give --every a time from 1m to 1y.")
    if name and not _NAME.fullmatch(name):
        raise _invalid("Make the name of letters, digits, dots and dashes.")
    target, options = source.configure(place, typed, dict(options))
    with writing():
        project = places.register(place)
        connector = Connector(
            owner_id=actor.user_id,
            project=project,
            kind=source.name,
            target=target,
            options=options,
            profile=config.profile(),
            every=every,
            # The caller does the first run. If that does not happen, the worker does.
            next_run_at=timezone.now() + MIN_INTERVAL,
        )
        connector.name = _free_name(connector, name, list(project.connectors.all()))
        connector.save()
    return connector


def get(project: Project, name: str) -> Connector:
    name = text.one_line(name[: limits.NAME_CHARS]).lower()
    if found := Connector.objects.filter(project_id=project.pk, name=name).first():
        return found
    message = f"This project has no connector {name!r}. See `aisquare connectors list --all`."
    raise AisquareError("not_found", message, name)


def remove(actor: Actor, connector: Connector, *, keep: bool = False) -> int:
    """Delete a connector, and return how many of its entries were archived.

    Their `Provenance` rows stay, so that a purged entry does not return if it is added again.
    """
    actor.require_person("remove a connector")
    mirror = ConnectorMirror(connector)
    with runner.connector_lock(connector):
        # If this is cut short, the next run reads everything again, and brings them back.
        with writing():
            Connector.objects.filter(pk=connector.pk).update(state={})
        if not keep:
            mirror.retire(present=(), spares=lambda entry: False)
        with writing():
            Connector.objects.filter(pk=connector.pk).delete()
    return mirror.counts[RETIRED]


def _free_name(new: Connector, wanted: str, others: list[Connector]) -> str:
    for other in others:
        was_moved_here = "added_as" in other.options and other.target == new.target
        if other.kind == new.kind and (other.identity == new.identity or was_moved_here):
            message = (
                f"Connector {other.name} already follows {other.target}. "
                "To change it, remove it with --keep and add it again."
            )
            raise AisquareError("invalid_state", message, other.name)
    taken = {other.name for other in others}
    if wanted in taken:
        raise _invalid(f"There is a connector called {wanted} already. Give another --name.")
    numbered = (new.kind if number == 1 else f"{new.kind}-{number}" for number in count(1))
    return wanted or next(name for name in numbered if name not in taken)


def _invalid(message: str) -> AisquareError:
    return AisquareError("invalid_value", message)
