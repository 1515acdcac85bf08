"""Which project is this? One resolver for commands, hooks and servers."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.db.models import Q, QuerySet

from memory import intake
from memory.accounts import rights
from memory.core import caller, git, limits, paths, text, textfiles
from memory.core.errors import AisquareError
from memory.models import Checkout, Project
from memory.models.projects import storable
from memory.store.prepared import Prepared, Slot
from memory.store.transactions import writing

# Outside git, the nearest of these marks the top of a project.
ROOT_MARKERS = (".hg", ".jj", ".svn", "pyproject.toml", "package.json", "Cargo.toml", "go.mod")


@dataclass
class Place:
    """A resolved folder. Resolving only reads; `register` saves what it found out."""

    project: Project
    top: Path
    unsaved: Checkout | None = None


def locate(folder: Path) -> Place:
    folder = Path(os.path.realpath(folder))
    if repository := git.find(folder):
        return _locate_repository(repository)
    above = _folders_that_may_own(folder)
    known = Checkout.objects.select_related("project").filter(path__in=map(storable, above))
    projects = {checkout.path: checkout.project for checkout in known}
    for top in above:
        if project := projects.get(storable(top)):
            return Place(project, top)
        if any(os.path.exists(top / marker) for marker in ROOT_MARKERS):
            return _new_place(top, Checkout(path=storable(top)))
    return _new_place(folder, Checkout(path=storable(folder)))


def locate_gone(path: str) -> Place:
    """A folder that is not there. Whatever is later put in its place joins its project."""
    known = _checkout_at.first(path=path)
    return place_of(known.project) if known else _new_place(Path(path), Checkout(path=path))


def register(place: Place) -> Project:
    checkout, project = place.unsaved, place.project
    if checkout is None:
        return project
    with writing():
        # Another process may have registered this folder since it was resolved.
        place.project = project = Project.objects.get_or_create(
            pk=project.pk, defaults={"name": project.name, "root": project.root}
        )[0]
        evidence = ("remote", "first_commit", "birthmark")
        Checkout.objects.update_or_create(
            path=checkout.path,
            defaults={"project": project, **{name: getattr(checkout, name) for name in evidence}},
        )
        if project.root != checkout.path and not os.path.exists(project.root):
            project.checkouts.filter(path=project.root).delete()
            for connector in project.connectors.all():
                connector.follow(project.root, checkout.path)
            project.root, project.name = checkout.path, _name(checkout.path)
            project.save(update_fields=["root", "name"])
    place.unsaved = None
    return project


def by_name(ref: str) -> Place:
    """A project by its name, its folder, or either end of its id."""
    ref = text.one_line(ref)
    tail = ref.lower().removeprefix("prj_")
    found = _called(ref=ref)
    if not found and tail:
        near = Q(name__iexact=ref) | Q(pk__startswith=f"prj_{tail}") | Q(pk__endswith=tail)
        found = list(Project.objects.filter(near))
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
    """A project that came by sync has no folder here, and must not stand for the current one."""
    has_folder = os.path.isabs(project.root)
    return Place(project, Path(project.root) if has_folder else paths.home() / "no-checkout")


def switched() -> Place | None:
    """The project that a person chose with `project switch`."""
    with suppress(OSError, UnicodeError):
        if project := Project.objects.filter(pk=_switch_file().read_text("utf-8").strip()).first():
            return place_of(project)
    return None


def switch(project: Project | None) -> None:
    if project is None:
        _switch_file().unlink(missing_ok=True)
    else:
        textfiles.write_atomic(_switch_file(), project.pk.encode())


def link(place: Place, repo: str) -> Project:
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
    """The project that a folder would become, for when there is no store to ask."""
    repository = git.find(folder)
    path = storable(repository.principal if repository else folder)
    return _project(path, (repository and repository.remote()) or path)


def _locate_repository(repository: git.Repository) -> Place:
    path = storable(repository.principal)
    seen = Checkout(path=path, remote=repository.remote(), birthmark=repository.birthmark())
    known = _checkout_at.first(path=path)
    if (
        known
        and (known.remote, known.birthmark) == (seen.remote, seen.birthmark)
        and (known.first_commit is not None or not repository.has_commits())
    ):
        return Place(known.project, repository.top)
    seen.first_commit = repository.first_commit() if repository.has_commits() else None
    relative = known if known and not _is_replaced(known, seen) else _relative_of(seen)
    if relative is None:
        return _new_place(repository.top, seen)
    project = relative.project
    if not os.path.exists(project.root):
        project.root, project.name = path, _name(path)
    return Place(project, repository.top, seen)


@Prepared
def _checkout_at() -> QuerySet[Checkout]:
    return Checkout.objects.select_related("project").filter(path=Slot("path"))


def _is_replaced(known: Checkout, seen: Checkout) -> bool:
    """Whether another repository now stands where a known one stood."""
    if known.birthmark == seen.birthmark:
        return False
    if known.remote and seen.remote:
        return known.remote != seen.remote
    return bool(known.first_commit) and known.first_commit != seen.first_commit


def _relative_of(seen: Checkout) -> Checkout | None:
    """A clone of the same remote, or this very repository before it was moved."""
    others = Checkout.objects.select_related("project").exclude(path=seen.path).order_by("pk")
    clones = Q(remote=seen.path)
    if seen.remote:
        clones |= Q(remote=seen.remote) | Q(path=seen.remote)
    if clone := others.filter(clones).first():
        return clone
    for field in ("birthmark", "first_commit"):
        if value := getattr(seen, field):
            for old in others.filter(**{field: value}):
                if old.is_gone and not (old.remote and seen.remote):
                    return old
    return None


def _new_place(top: Path, checkout: Checkout) -> Place:
    """The id follows from the folder, so that racing first runs agree on it."""
    seed = checkout.remote or checkout.path
    project = _project(checkout.path, seed)
    this_folder = Q(checkouts__path=checkout.path, checkouts__birthmark=checkout.birthmark)
    while Project.objects.filter(pk=project.pk).exists():
        if Project.objects.filter(this_folder, pk=project.pk).exists():
            break
        seed += "+"
        project = _project(checkout.path, seed)
    return Place(project, top, checkout)


def _project(root: str, seed: str) -> Project:
    digest = hashlib.sha256(seed.encode(errors="replace")).hexdigest()
    return Project(id=f"prj_{digest[:24]}", name=_name(root), root=root)


def _name(path: str) -> str:
    return text.one_line(Path(path).name.removesuffix(".git") or path)[:255]


def _folders_that_may_own(folder: Path) -> list[Path]:
    """The folder and its parents. The home, and what is above it, owns only itself."""
    home = caller.current().user_home().resolve()
    shared = {home, *home.parents, Path("/tmp")}
    return [folder, *(parent for parent in folder.parents if parent not in shared)]


def _switch_file() -> Path:
    return paths.home() / "switched-project"
