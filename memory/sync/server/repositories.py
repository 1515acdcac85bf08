"""Matches a client's repository to a project on the server, never by its path or name."""

import secrets

from memory.access import rights, viewers
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.accounts import members
from memory.core import git, intake, limits, remotes
from memory.core.errors import AisquareError
from memory.models import Checkout, Project
from memory.models.projects import ELSEWHERE
from memory.projects import places
from memory.store.transactions import lock, writing
from memory.sync.protocol import MatchedProject, RepositoryIdentity, folder_digest

UNRECOGNISABLE = (
    "This folder has no commit and no git remote that other machines could recognise. "
    "Commit once, or name a project of the server: `aisquare project connect --to NAME`."
)


def match(actor: Actor, asked: RepositoryIdentity) -> MatchedProject:
    """Return the project for this repository, creating it if the server has none."""
    remote = git.shared_remote(intake.line(asked.remote, "remote", most=limits.PATH_CHARS))
    seen = Checkout(
        path=ELSEWHERE + secrets.token_hex(12), remote=remote, first_commit=asked.first_commit
    )
    with writing():
        lock("match project")
        found = (
            places.by_name(asked.project).project if asked.project else _known_project(actor, seen)
        )
        found = found or _sharing_folder(actor, asked)
        if not (found or remote or asked.first_commit):
            raise AisquareError("not_a_project", UNRECOGNISABLE)
        name = intake.line(asked.name, "name", most=255) or "project"
        seen.project = project = found or Project(f"prj_{secrets.token_hex(12)}", name, root="")
        if not found:
            members.admit_project(actor, project)
        if _adds_evidence(seen) and rights.allows(actor, Capability.PROJECTS, project.pk):
            seen.save()
    return MatchedProject(id=project.pk, name=project.name, created=not found)


def _known_project(actor: Actor, seen: Checkout) -> Project | None:
    """Return the actor's project for this checkout. The host's unshared projects stay hidden."""
    with viewers.every_row():
        fitting = Project.objects.filter(pk__in=_matching_project_ids(seen))
        shared = list(fitting.filter(memberships__isnull=False).distinct())
    joined = members.projects_of(actor.user_id)
    own = [p for p in shared if p.pk in joined] or [p for p in fitting if p.pk in joined]
    if len(own) > 1:
        names = ", ".join(f"{project.name} ({project.pk})" for project in own[:5])
        message = f"This repository fits {names}. Choose with `aisquare project connect --to ID`."
        raise AisquareError("ambiguous_project", message)
    if shared and not own:
        why = "It is on the server, and you are not in it. Ask an admin to add you."
        rights.refuse(actor, "join this repository's project", why, shared[0].pk)
    return own[0] if own else None


def _matching_project_ids(seen: Checkout) -> set[str]:
    """Return the ids of projects with this remote, or else with this first commit.

    The first commit counts only where the remotes do not differ.
    """
    hosted = Checkout.objects.exclude(remote="").values_list("project", "remote")
    wanted = remotes.canonical(seen.remote)
    if found := {project for project, remote in hosted if remotes.canonical(remote) == wanted}:
        return found
    if not seen.first_commit:
        return set()
    related = Checkout.objects.filter(first_commit=seen.first_commit).values("project")
    known = list(Checkout.objects.filter(project__in=related).values_list("project", "remote"))
    others = {project for project, remote in known if seen.remote and git.shared_remote(remote)}
    return {project for project, _ in known} - others


def _sharing_folder(actor: Actor, asked: RepositoryIdentity) -> Project | None:
    """Return the project cloned from the same folder, if one of the clones has no commit yet."""
    if not asked.folder:
        return None
    own = Checkout.objects.filter(project__in=members.projects_of(actor.user_id))
    for checkout in own.select_related("project").order_by("pk"):
        is_same = asked.folder in map(folder_digest, (checkout.remote, checkout.path))
        if is_same and not (checkout.first_commit and asked.first_commit):
            return checkout.project
    return None


def _adds_evidence(seen: Checkout) -> bool:
    evidence = {name: value for name in ("remote", "first_commit") if (value := vars(seen)[name])}
    return bool(evidence) and not seen.project.checkouts.filter(**evidence).exists()
