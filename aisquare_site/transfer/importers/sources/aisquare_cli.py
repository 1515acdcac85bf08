"""Reads an aisquare-cli home, 0.2.0 to 0.9.0. Later versions only added columns to these tables."""

from contextlib import suppress

from django.utils import timezone

from aisquare_site.agents.adapters import registry
from aisquare_site.transfer.importers import databases
from aisquare_site.transfer.importers.base import (
    ImportItem,
    ImportRun,
    ImportSource,
    SourceContents,
    kept_id,
)
from aisquare_site.transfer.importers.places import ProjectImporter, SourceProject
from aisquare_site.transfer.importers.prompts import PromptImporter
from aisquare_site.transfer.importers.rows import SourceRow
from aisquare_site.transfer.importers.sources import aisquare_cli_team
from memory.core import frames, intake, limits, textfiles
from memory.core.errors import AisquareError
from memory.exchange.records import Record
from memory.models import Pool, Prompt, Status

NAME = "aisquare-cli"
FILES = ("context.db",)
TABLES = ["entry", "project", "prompt", "team_session", "team_task", "team_event"]


def recognises(run: ImportRun) -> bool:
    return bool(databases.find(run, TABLES[0], *FILES) and databases.find(run, TABLES[1], *FILES))


def read(run: ImportRun) -> SourceContents:
    tables = databases.read(run, TABLES, *FILES)
    places = ProjectImporter(run, NAME, _folders(tables))
    prompts, mirrored = PromptImporter(NAME), _mirrored_files(tables["entry"])
    for row in tables["prompt"]:
        if prompt := _prompt(run, row):
            prompts.prompts[prompt.uid] = places.by_id.get(row["project_id"], run.place), prompt
    items = [_item(row, places, mirrored) for row in tables["entry"]]
    return SourceContents(
        items, [places, prompts, *aisquare_cli_team.teams(run, NAME, tables, places)]
    )


def _folders(tables: databases.Tables) -> list[SourceProject]:
    """Return every project, including those that rows refer to but that have no row."""
    named = (row["project_id"] for name in TABLES for row in tables[name])
    folders = {key: SourceProject(key, "") for key in named if key}
    for row in tables["project"]:
        links, created_at = row.strings("linked_repos"), row.time("created_at")
        folders[row["id"]] = SourceProject(row["id"], row["root"], links, created_at)
    return list(folders.values())


def _item(
    row: SourceRow, places: ProjectImporter, mirrored: dict[str, tuple[str, str]]
) -> ImportItem:
    record = Record(
        row["text"],
        row.strings("tags"),
        Pool.PROJECT if row["project_id"] else Pool.USER,
        status=Status.DELETED if row["deleted_at"] else Status.ACTIVE,
        created_at=row.stamp("created_at"),
    )
    path, content = mirrored.get(row["source"], ("", ""))
    return ImportItem(
        record,
        uid=row["id"],
        place=places.by_id.get(row["project_id"]),
        updated_at=row.stamp("deleted_at") or row.stamp("updated_at"),
        source=row["source"],
        origin=path if row["text"] in content else "",
    )


def _mirrored_files(entries: list[SourceRow]) -> dict[str, tuple[str, str]]:
    """Return the path and text of each agent's instruction file.

    An entry whose text is still in that file gets it as its origin, and so keeps following it.
    """
    files = {}
    for name in {row["source"] for row in entries} & registry.AGENTS.keys():
        agent = registry.AGENTS[name]
        with suppress(AisquareError):
            if path := agent.instructions(agent.target().folder):
                files[name] = str(path), textfiles.read(path).text
    return files


def _prompt(run: ImportRun, row: SourceRow) -> Prompt | None:
    if not (text := intake.excerpt(frames.strip_injected(row["text"]), limits.PROMPT_CHARS)):
        run.report.skip("prompt", row["id"], "it is empty")
        return None
    return Prompt(
        uid=kept_id(row["id"], Prompt.ID_TYPE),
        owner_id=run.actor.user_id,
        source=intake.line(row["source"][: limits.NAME_CHARS], "source"),
        created_at=row.time("created_at") or timezone.now(),
        text=text,
    )


SOURCE = ImportSource(NAME, "an aisquare-cli home or its context.db", recognises, read)
