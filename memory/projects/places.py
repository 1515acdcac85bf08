"""Resolves a folder or a name to its project, for commands, hooks and servers alike."""

import hashlib
import os
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory import signals
from memory.access import rights
from memory.core import caller, git, intake, limits, paths, remotes, text, textfiles
from memory.core.errors import AisquareError
from memory.core.system import filesystems
from memory.models import Checkout, Project
from memory.models.prepared import Prepared, Slot
from memory.models.projects import LEFT, storable
from memory.projects import identity
from memory.store.transactions import writing

# Outside git, the nearest of these marks the top of a project.
ROOT_MARKERS = (".hg", ".jj", ".svn", "pyproject.toml", "package.json", "Cargo.toml", "go.mod")


@dataclass
class Place:
    """A folder with its project. Resolving only reads; `register` saves what it found out."""

    project: Project
    top: Path
    # The checkout that `register` has yet to save.
    unsaved: Checkout | None = None
    # The project that it may belong to instead. See `parting_notice`.
    former_id: str | None = None
    # The row of this checkout before it changed.
    before: Checkout | None = None


def locate(folder: Path) -> Place:
    """Return the place that a folder is in. Its project may not be saved yet."""
    folder = Path(os.path.realpath(folder))
    repository = git.find(folder, jj=True)
    if repository and not repository.workspace_of:
        return _locate_repository(repository)
    above = _folders_that_may_own(folder)
    if repository:
        # Earlier releases made a project of each further workspace, and such a one stays.
        inside = (top for top in above if top.is_relative_to(repository.top))
        above = [top for top in inside if top != repository.principal]
    rows = Checkout.objects.select_related("project").filter(path__in=map(storable, above))
    known, passed = {checkout.path: checkout for checkout in rows}, []
    for top in above:
        if row := known.get(storable(top)):
            return _known_folder(top, row)
        passed.append(top)
        if any(os.path.exists(top / marker) for marker in ROOT_MARKERS):
            return _locate_repository(repository) if repository else _locate_folder(top, passed)
    return _locate_repository(repository) if repository else _locate_folder(folder, passed)


def locate_gone(path: str) -> Place:
    """Return the place of a missing folder. A folder later made at that path joins its project."""
    known = identity.checkout_at.first(path=path)
    return place_of(known.project) if known else _new_place(Path(path), Checkout(path=path))


def register(place: Place) -> Project:
    """Save a place's project and checkout if they are new or changed. Return the project."""
    checkout, before = place.unsaved, place.before
    if checkout is None:
        return place.project
    with writing():
        if before and before.project == place.project and before.remote != checkout.remote:
            _follow_remote(before, checkout)
        _save(place, checkout)
    return place.project


def reassign(place: Place, project: Project | None) -> Place:
    """Put a registered checkout in a project, or in a new one. Call inside a write."""
    row = checkout_of(place)
    row.former_project = None
    moved = Place(project or _unused(row.path, row.remote or row.path), place.top, before=row)
    _save(moved, row)
    return moved


def checkout_of(place: Place) -> Checkout:
    """Return the checkout of a place, which may be unsaved."""
    repository = git.find(place.top, jj=True)
    own = Checkout.objects.filter(path=storable(place.top)).first()
    shared = repository and Checkout.objects.filter(path=storable(repository.principal)).first()
    return place.unsaved or own or shared or Checkout(path=storable(place.top))


def has_left(project_id: str, folder: Path) -> bool:
    """Return whether a folder that was in this project is in another now."""
    if not os.path.isdir(folder) or (place := locate(folder)).project.pk == project_id:
        return False
    path = checkout_of(place).path
    own = Checkout.objects.filter(project=project_id)
    return own.filter(path__in=[path, _left_path(project_id, path)]).exists()


def parting_notice(place: Place) -> str:
    """Return a warning if this checkout may have lost its project's memory, and otherwise ""."""
    former = place.former_id and Project.objects.filter(pk=place.former_id).first()
    if not former:
        return ""
    return (
        f"This folder does not share the memory of the project {former.name}, as its remote or "
        "its place has changed, or only a teammate has named that remote. If they are one project: "
        f"`aisquare project join {former.pk[-8:]}`. If not: `aisquare project split`."
    )


def by_name(ref: str, besides: Project | None = None) -> Place:
    """Find a project by its name, its folder, or either end of its id. `besides` loses a tie."""
    ref = text.one_line(ref)
    tail = ref.lower().removeprefix("prj_")
    found = _called(ref=ref)
    if not found and tail:
        near = Q(name__iexact=ref) | Q(pk__startswith=f"prj_{tail}") | Q(pk__endswith=tail)
        found = list(Project.objects.filter(near))
    if len(found) > 1:
        found = [project for project in found if project != besides]
    if len(found) > 1:
        names = ", ".join(
            f"{project.pk} ({project.shown_root or project.name})" for project in found[:5]
        )
        raise AisquareError("ambiguous_project", f"{ref!r} could be {names}. Use the id.", ref)
    if not found:
        rights.note_miss(lambda: Project.objects.filter(Q(name=ref) | Q(pk=ref)), "project")
        message = f"There is no project {ref!r}. See `aisquare project list`."
        raise AisquareError("not_found", message, ref)
    return place_of(found[0])


@Prepared
def _called() -> QuerySet[Project]:
    ref = Slot("ref")
    return Project.objects.filter(Q(name=ref) | Q(pk=ref) | Q(root=ref))


def place_of(project: Project) -> Place:
    """Return the place of a project's own folder.

    A project that came by sync has no folder here. It gets a path that does not exist, so that it
    is never taken for the current folder.
    """
    has_folder = os.path.isabs(project.root)
    return Place(project, Path(project.root) if has_folder else paths.home() / "no-checkout")


def switched() -> Place | None:
    """Return the project that a person chose with `project switch`, if any."""
    with suppress(OSError, UnicodeError):
        if project := Project.objects.filter(pk=_switch_file().read_text("utf-8").strip()).first():
            return place_of(project)
    return None


def switch(project: Project | None) -> None:
    """Store the choice of `project switch`. None clears it."""
    if project is None:
        _switch_file().unlink(missing_ok=True)
    else:
        textfiles.write_atomic(_switch_file(), project.pk.encode())


def link(place: Place, repo: str) -> Project:
    """Add a repository to those that the project lists as related."""
    with writing():
        project = Project.objects.get(pk=register(place).pk)
        repo = intake.line(repo, "repository", required=True, most=limits.PATH_CHARS)
        return edit(project, linked_repos=[*project.linked_repos, repo])


def edit(project: Project, *, name: str | None = None, linked_repos: list[str]) -> Project:
    project.name = intake.line(name or project.name, "name", required=True, most=255)
    project.linked_repos = intake.names(
        linked_repos, "link", most=limits.FILES, each=limits.PATH_CHARS
    )
    with writing():
        project.save(update_fields=["name", "linked_repos"])
    return project


def provisional(folder: Path) -> Project:
    """Return the project that a folder would become, for when there is no store to ask."""
    repository = git.find(folder, jj=True)
    path = storable(repository.principal if repository else folder)
    return _project(path, (repository and remotes.address(repository)) or path)


def _locate_repository(repository: git.GitRepository) -> Place:
    path = storable(repository.principal)
    seen = Checkout(path=path, remote=repository.remote(), birthmark=repository.birthmark())
    known = identity.checkout_at.first(path=path)
    if known and identity.is_unchanged(known, seen, repository):
        return Place(known.project, repository.top, former_id=known.former_project_id)
    seen.first_commit = repository.first_commit() if repository.has_commits() else None
    verdict = identity.of_repository(repository, seen, known)
    seed = "" if verdict.project else remotes.address(repository)
    return _decided(repository.top, seen, verdict, seed)


def _known_folder(top: Path, row: Checkout) -> Place:
    place = Place(row.project, top, former_id=row.former_project_id)
    # An empty folder has an incomplete birthmark. Once it has a file, the next write saves that.
    is_unmarked = not row.birthmark or row.birthmark.endswith(":")
    if is_unmarked and (mark := identity.folder_mark(top)) != row.birthmark:
        row.birthmark, place.unsaved = mark, row
    return place


def _locate_folder(top: Path, candidates: list[Path]) -> Place:
    """Resolve an unknown folder outside git. It, or one above it, may have been renamed."""
    former_id = None
    for folder in candidates:
        verdict = identity.of_folder(folder)
        if verdict.project:
            top = folder
            break
        former_id = former_id or verdict.former_id
    else:
        verdict = identity.ProjectMatch(None, former_id)
    return _decided(top, Checkout(path=storable(top), birthmark=identity.folder_mark(top)), verdict)


def _decided(top: Path, seen: Checkout, verdict: identity.ProjectMatch, seed: str = "") -> Place:
    project, before = verdict.project, verdict.before
    seen.former_project_id = verdict.former_id
    if project is None:
        project = _new_place(top, seen, seed, before.project_id if before else None).project
    elif not os.path.exists(project.root):
        project = copy(project)
        project.root, project.name = seen.path, _name(seen.path)
    return Place(project, top, seen, verdict.former_id, before)


def _new_place(top: Path, checkout: Checkout, seed: str = "", unlike: str | None = None) -> Place:
    """Return a place with a new project. The id follows from the folder, so racing runs agree."""
    this_folder = Q(
        checkouts__path=checkout.path,
        checkouts__birthmark=checkout.birthmark,
        checkouts__remote=checkout.remote,
    )
    unused = _unused(checkout.path, seed or checkout.path)
    # Check this last: another process may have saved a project for this folder meanwhile.
    saved = Project.objects.filter(this_folder).exclude(pk=unlike).first()
    return Place(saved or unused, top, checkout)


def _unused(root: str, seed: str) -> Project:
    """Return an unsaved project whose id follows from `seed` and is not taken."""
    while Project.objects.filter(pk=(project := _project(root, seed)).pk).exists():
        seed += "+"
    return project


def _save(place: Place, checkout: Checkout) -> None:
    # Another process may have registered this folder since it was resolved.
    place.project = project = Project.objects.get_or_create(
        pk=place.project.pk, defaults={"name": place.project.name, "root": place.project.root}
    )[0]
    here = Checkout.objects.select_related("project").filter(path=checkout.path).first()
    earlier = here or place.before
    checkout.changed_project_at = earlier.changed_project_at if earlier else None
    if here and here.project != project:
        at = _moment_of_change(here, checkout)
        _leave(here, project, at, is_replaced=place.before is None)
        # If the checkout returns to a project, all its past sessions count for that project again.
        record = Checkout.objects.filter(path=_left_path(project.pk, checkout.path))
        checkout.changed_project_at = None if record.update(changed_project_at=None) else at
    names = ("remote", "first_commit", "birthmark", "former_project_id", "changed_project_at")
    Checkout.objects.update_or_create(
        path=checkout.path,
        defaults={"project": project, **{name: getattr(checkout, name) for name in names}},
    )
    if project.root != checkout.path and not os.path.exists(project.root):
        project.checkouts.filter(path=project.root).delete()
        _move_root(project, checkout.path)
    if place.before and place.before.path != checkout.path:
        # The row under its old path must not be taken for this checkout again.
        Checkout.objects.filter(pk=place.before.pk).update(birthmark="")
    place.unsaved = place.before = None


def _moment_of_change(row: Checkout, seen: Checkout) -> datetime:
    """Estimate when a checkout changed project.

    A new remote is noticed late, but was set no later than the last change to git's settings.
    """
    now, repository = timezone.now(), identity.repository_of(seen)
    if repository and row.remote != seen.remote:
        return min(now, datetime.fromtimestamp(repository.configured_at() or now.timestamp(), UTC))
    return now


def _leave(row: Checkout, new: Project, at: datetime, *, is_replaced: bool) -> None:
    """Record in the old project that a checkout has left, so that a later clone can find it."""
    old = row.project
    evidence: dict[str, object] = {
        "remote": row.remote,
        "birthmark": row.birthmark if is_replaced else "",
    }
    evidence |= {"first_commit": row.first_commit, "changed_project_at": at}
    Checkout.objects.update_or_create(
        path=_left_path(old.pk, row.path),
        defaults={"project": old, **evidence},
    )
    if not is_replaced:
        old.checkouts.filter(remote=row.path).update(project=new, changed_project_at=at)
    if old.root == row.path:
        others = old.checkouts.exclude(pk=row.pk).order_by("pk")
        old.root = next((other.path for other in others if other.is_here), "")
        old.save(update_fields=["root"])


def _follow_remote(before: Checkout, seen: Checkout) -> None:
    """Resolve a project's other checkouts again, after its first checkout changed remote."""
    project = before.project
    if not identity.takes_project_along(before, seen):
        return
    for row in project.checkouts.exclude(pk=before.pk):
        place = locate(Path(row.path)) if row.is_here else None
        if place and place.unsaved and place.project != project:
            _save(place, place.unsaved)
    # Forget the old remote, so that its next clone does not join this project.
    gone = [row.pk for row in project.checkouts.exclude(pk=before.pk) if not row.is_here]
    Checkout.objects.filter(pk__in=gone).update(remote="", first_commit=None)
    for row in Checkout.objects.filter(former_project=project, remote=seen.remote):
        # This checkout got the new remote first, and left. It returns if it has no memory yet.
        if seen.remote and row.is_here and not identity.worth_telling(row.project):
            reassign(Place(row.project, Path(row.path)), project)


def _move_root(project: Project, path: str) -> None:
    if project.root:
        signals.project_moved.send(Project, project=project, old_root=project.root, new_root=path)
    project.root, project.name = path, _name(path)
    project.save(update_fields=["root", "name"])


def _left_path(project_id: str, path: str) -> str:
    return f"{LEFT}{project_id}:{path}"


def _project(root: str, seed: str) -> Project:
    digest = hashlib.sha256(seed.encode(errors="replace")).hexdigest()
    return Project(id=f"prj_{digest[:24]}", name=_name(root), root=root)


def _name(path: str) -> str:
    return text.one_line(Path(path).name.removesuffix(".git") or path)[:255]


def _folders_that_may_own(folder: Path) -> list[Path]:
    """Return the folder and its parents, but no shared parent such as the home or /tmp."""
    home = caller.current().user_home().resolve()
    shared = {home, *home.parents}
    own = (parent for parent in folder.parents if parent not in shared)
    return [folder, *(parent for parent in own if not filesystems.holds_temporary_files(parent))]


def _switch_file() -> Path:
    return paths.home() / "switched-project"
