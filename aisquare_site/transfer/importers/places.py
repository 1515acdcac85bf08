"""Maps another store's projects onto ours by their folders."""

import os
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from aisquare_site.transfer import provenance
from aisquare_site.transfer.importers import report
from aisquare_site.transfer.importers.base import ImportRun
from aisquare_site.transfer.models import Provenance
from memory.core import intake, limits, text
from memory.models import Project
from memory.projects import places

_ID = re.compile(r"prj_[0-9a-f]{24}")


@dataclass(frozen=True)
class SourceProject:
    """A project as another store describes it."""

    project_id: str
    root: str
    linked_repos: list[str] = field(default_factory=list)
    created_at: datetime | None = None


class ProjectImporter:
    """Finds or creates our project for each of theirs.

    A project that is new here keeps its id. Several of theirs may map to one of ours.
    """

    def __init__(self, run: ImportRun, source: str, folders: list[SourceProject]) -> None:
        self.source, self.folders = source, folders
        self._new: dict[str, Project] = {}
        self.by_id = {folder.project_id: self._place(run, folder) for folder in folders}
        run.place.project = self._new.get(run.place.project.pk, run.place.project)

    def apply(self, run: ImportRun) -> None:
        keys = [provenance.key_of(self.source, folder.project_id) for folder in self.folders]
        known, unseen = provenance.known(keys), {project.pk for project in self._new.values()}
        for key, folder in zip(keys, self.folders, strict=True):
            project = Project.objects.get(pk=places.register(self.by_id[folder.project_id]).pk)
            if key in known:
                run.report.add(
                    report.SKIPPED, "project", project.root, project.pk, report.UNCHANGED
                )
                continue
            links = [link for link in folder.linked_repos if len(link) <= limits.PATH_CHARS]
            places.edit(project, linked_repos=[*project.linked_repos, *links][: limits.FILES])
            if project.pk in unseen and folder.created_at:
                Project.objects.filter(pk=project.pk).update(created_at=folder.created_at)
            action = report.CREATED if project.pk in unseen else report.UPDATED
            unseen.discard(project.pk)
            run.report.add(action, "project", project.root, project.pk)
            path = run.report.path
            provenance.save([Provenance(key=key, source=self.source, path=path, uid=project.pk)])
            if not os.path.isdir(project.root):
                run.report.warnings.append(
                    f"{project.root} is gone. Its memory is kept: see `aisquare project list`."
                )

    def _place(self, run: ImportRun, folder: SourceProject) -> places.Place:
        before = Provenance.objects.filter(key=provenance.key_of(self.source, folder.project_id))
        if project := Project.objects.filter(pk__in=before.values("uid")).first():
            return places.place_of(project)
        root = intake.excerpt(text.one_line(folder.root), limits.PATH_CHARS * 4)
        if os.path.isabs(root) and os.path.isdir(root):
            place = places.locate(Path(root))
        else:
            place = places.locate_gone(root or folder.project_id)
        if not Project.objects.filter(pk=place.project.pk).exists():
            place.project = self._new.setdefault(place.project.pk, self._keeping_id(place, folder))
        return place

    def _keeping_id(self, place: places.Place, folder: SourceProject) -> Project:
        ours, theirs = place.project, folder.project_id
        is_free = _ID.fullmatch(theirs) and not Project.objects.filter(pk=theirs).exists()
        return Project(id=theirs, name=ours.name, root=ours.root) if is_free else ours
