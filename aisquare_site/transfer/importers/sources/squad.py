"""Reads a `.squad` folder, the older `.ai-team`, or what `squad export` writes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from aisquare_site.transfer.importers import folders
from aisquare_site.transfer.importers.base import (
    ImportItem,
    ImportRun,
    ImportSource,
    SourceContents,
)
from aisquare_site.transfer.importers.details import SkillDetail
from aisquare_site.transfer.importers.rows import SourceRow, moment, stamp
from aisquare_site.transfer.importers.sources import squad_decisions, squad_histories
from memory.core import limits, text, textfiles
from memory.core.errors import AisquareError
from memory.exchange import bundles, frontmatter
from memory.exchange.records import Record
from memory.models import Kind, Pool, Status

FOLDERS = (".squad", ".ai-team")
ARCHIVES = ("decisions-archive*.md", "decisions/archive/**/*.md", "decisions/archive*.md")
DECISIONS = ("decisions.md", "decisions/decisions.md")
SINGLES = ("decisions/inbox/*.md", "memory/local/*.md", "memory/policy-inbox/*.md")
# Beside Squad's own folder, these also hold skills that Squad did not write.
SHARED_SKILLS = (".github/skills", ".copilot/skills", ".claude/skills", ".agents/skills")
STARTER_SKILLS = re.compile(
    r"squad(?:-conventions|-version-check|-help)?|cross-squad(?:-communication)?"
    r"|coordinator-(?:source-of-truth|response-mode|init-mode)|(?:error|session)-recovery"
    r"|secret-handling|git-workflow|reviewer-protocol|test-discipline|agent-collaboration"
    r"|tiered-memory|iterative-retrieval|reflect"
)
_UPDATED = re.compile(r"^\*\*Updated:\*\*(.*)", re.MULTILINE | re.IGNORECASE)
_NAME = re.compile(r"^# (.+)", re.MULTILINE)


def recognises(run: ImportRun) -> bool:
    if run.path.is_dir():
        return bool(_folder(run.path))
    export = SourceRow(run.json)
    return "squad_version" in export or all(name in export for name in ("casting", "agents"))


def read(run: ImportRun) -> SourceContents:
    if run.path.is_dir():
        items = list(_from_folder(run, _folder(run.path) or run.path))
    elif export := SourceRow(run.json):
        items = list(_from_export(run, export))
    else:
        raise AisquareError("invalid_file", "it is no JSON object. Run `squad export` again.")
    # Where an active and a retired record say the same, the active one becomes the entry.
    return SourceContents(sorted(items, key=lambda item: item.record.status != Status.ACTIVE))


def _folder(path: Path) -> Path | None:
    is_copy = (path / "decisions.md").is_file() and (path / "team.md").is_file()
    if path.name in FOLDERS or is_copy:
        return path
    return next((path / name for name in FOLDERS if (path / name).is_dir()), None)


def _from_folder(run: ImportRun, root: Path) -> Iterator[ImportItem]:
    index = squad_decisions.Index()
    for path in folders.files_in(run, root, "memory/index.json"):
        with folders.or_skip(run, path):
            index = squad_decisions.index_in(run.read(path))
    for pattern in (*DECISIONS, *SINGLES, *ARCHIVES):
        for path in folders.files_in(run, root, pattern):
            with folders.or_skip(run, path):
                found = squad_decisions.items(run.read(path), index, single=pattern in SINGLES)
                yield from _archived(found) if pattern in ARCHIVES else found
    for path in folders.files_in(run, root, "agents/**/history*.md"):
        with folders.or_skip(run, path):
            found = squad_histories.items(run.read(path), path.parent.name)
            is_past = "archive" in path.name.lower() or "_alumni" in path.relative_to(root).parts
            yield from _archived(found) if is_past else found
    for path in folders.files_in(run, root, "identity/wisdom.md"):
        with folders.or_skip(run, path):
            yield from squad_histories.items(run.read(path), agent="")
    yield from _skills(run, root)


def _from_export(run: ImportRun, export: SourceRow) -> Iterator[ImportItem]:
    decisions = export["decisions_md"] or export["decisions"]
    yield from squad_decisions.items(decisions, squad_decisions.Index())
    agents, skills = export.get("agents"), export.get("skills")
    for name, agent in agents.items() if isinstance(agents, dict) else ():
        yield from squad_histories.items(SourceRow(agent)["history"], name)
    for content in map(text.clean, map(str, skills)) if isinstance(skills, list) else ():
        heading = _NAME.search(content)
        stated = frontmatter.split(content).string("name")
        name = (stated and bundles.slug(stated)) or (heading[1] if heading else content[:40])
        if STARTER_SKILLS.fullmatch(name.lower()):
            run.report.skip("skill", name, "it comes with Squad")
        else:
            files = [bundles.BundleFile(bundles.MANIFEST, content.encode())]
            yield _skill(name, content, files, key="exported skill")


def _skills(run: ImportRun, root: Path) -> Iterator[ImportItem]:
    """Yield the team's skills. The first folder that has a name wins, as it does in Squad."""
    taken, beside = set(), Path(os.path.abspath(root)).parent
    homes = [(root, "skills"), *((beside, folder) for folder in SHARED_SKILLS)]
    for top, folder in homes if root.name in FOLDERS else homes[:1]:
        for path in folders.files_in(run, top, f"{folder}/*/{bundles.MANIFEST}"):
            with folders.or_skip(run, path):
                name, content = path.parent.name.lower(), run.read(path)
                source = frontmatter.split(content).string("source").lower()
                is_earned = source in ("earned", "observed") or _UPDATED.search(content)
                if STARTER_SKILLS.fullmatch(name) and not _UPDATED.search(content):
                    run.report.skip("skill", name, "it comes with Squad")
                elif top != root and not is_earned:
                    run.report.skip("skill", name, "Squad's agents did not earn it")
                elif name not in taken:
                    taken.add(name)
                    yield _skill(name, content, _bundle(run, path), key="skill")


def _bundle(run: ImportRun, manifest: Path) -> list[bundles.BundleFile]:
    paths = folders.files_in(run, manifest.parent, "**/*")
    bundles.check_size(len(paths), sum(path.stat().st_size for path in paths))
    return [
        bundles.BundleFile(
            bundles.MANIFEST if path == manifest else path.relative_to(manifest.parent).as_posix(),
            textfiles.read_bytes(path, limits.SKILL_BYTES),
            executable=bool(path.stat().st_mode & 0o100),
        )
        for path in paths
    ]


def _skill(name: str, content: str, files: list[bundles.BundleFile], key: str) -> ImportItem:
    updated, name = _UPDATED.search(content), bundles.slug(name)
    record = Record(
        content,
        pool=Pool.PROJECT,
        kind=Kind.SKILL,
        title=name,
        created_at=stamp(moment(updated[1])) if updated else "",
        **squad_decisions.signed(""),
    )
    return ImportItem(record, key=f"{key} {name}", detail=SkillDetail(tuple(files)))


def _archived(items: list[ImportItem]) -> list[ImportItem]:
    for item in items:
        if item.record.status == Status.ACTIVE:
            item.record.status = Status.ARCHIVED
    return items


SOURCE = ImportSource("squad", "a .squad or .ai-team folder, or a Squad export", recognises, read)
