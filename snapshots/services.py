"""Takes a project's snapshot from one of its checkouts."""

import hashlib
import json
import math

from django.utils import timezone

from memory.core import config, git, text
from memory.models.projects import storable
from memory.projects import places
from memory.store.transactions import writing
from snapshots import packfolder, packs
from snapshots.files import cache, scanner
from snapshots.models.snapshots import MANIFEST, Snapshot

# `in_doubt` is not saved: a session may set it during a scan, and that must not be lost.
SAVED = [f.name for f in Snapshot._meta.fields if not f.primary_key and f.name != "in_doubt"]


def take(
    place: places.Place,
    *,
    rewrite: bool = False,
    progress: scanner.Progress = scanner.unseen,
    seconds: float = math.inf,
) -> Snapshot:
    """Write the snapshot if anything has changed. After `seconds` it is left to the job."""
    places.register(place)
    # Read the commit first, so that one made during the scan is noticed as a change afterwards.
    snapshot = as_it_stands(place)
    try:
        with scanner.current(place, progress, seconds) as files:
            snapshot.status, snapshot.left_out = Snapshot.Status.READY, files.left_out()
            fingerprint = _fingerprint(snapshot, files)
            same = Snapshot.objects.filter(pk=snapshot.pk, fingerprint=fingerprint).first()
            if same and same.is_written() and not rewrite:
                snapshot = same
                snapshot.status, snapshot.problem = Snapshot.Status.READY, ""
                snapshot.profile, snapshot.checked_at = config.profile(), timezone.now()
            else:
                snapshot.fingerprint = fingerprint
                _publish(snapshot, files)
            return save(snapshot)
    except scanner.ScanUnfinished:
        return save(snapshot)


def as_it_stands(place: places.Place) -> Snapshot:
    """Return an unsaved snapshot that says what is checked out now, and has no files yet."""
    repository = git.find(place.top)
    return Snapshot(
        project_id=place.project.pk,
        root=storable(place.top),
        branch=text.one_line(repository.branch())[:255] if repository else "",
        head_sha=repository.head() if repository else "",
        profile=config.profile(),
        redaction=config.get("redaction.level"),
    )


def save(snapshot: Snapshot) -> Snapshot:
    with writing():
        values = {name: getattr(snapshot, name) for name in SAVED}
        Snapshot.objects.update_or_create(project_id=snapshot.pk, defaults=values)
    return snapshot


def withdraw(place: places.Place, snapshot: Snapshot) -> None:
    """Delete the snapshot after the redaction level changed. Opening the cache empties it too."""
    with cache.opened(snapshot.pk, place.top):
        packfolder.remove(snapshot.folder)


def _fingerprint(snapshot: Snapshot, files: cache.FileCache) -> str:
    about = (cache.edition(), snapshot.root, snapshot.branch, snapshot.head_sha, snapshot.left_out)
    digest = hashlib.sha256(repr(about).encode())
    for (key,) in files.rows("key"):
        digest.update(key.encode())
    return digest.hexdigest()


def _publish(snapshot: Snapshot, files: cache.FileCache) -> None:
    with packfolder.replacing(snapshot.folder) as folder:
        vars(snapshot).update(vars(packs.write(files, folder)), generated_at=timezone.now())
        with packs.create(folder / MANIFEST) as manifest:
            manifest.write(json.dumps(snapshot.manifest(), indent=2).encode() + b"\n")
