"""Runs the optional `gbrain` search tool, which keeps one database (a brain) for each bus."""

import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from bus.models import Bus, Distillate
from memory.background import Postponed, environment
from memory.core import caller, paths, text
from memory.core.errors import AisquareError
from memory.core.redaction import redact
from memory.core.system import locks, processes
from memory.models import Status

DEFAULT_MODEL = "openai:text-embedding-3-large"
UNAVAILABLE = "brain_unavailable"
INIT_S, PUT_S, SEARCH_S, STOP_S = 60, 30, 7, 0.5
SEARCH_WAIT_S = 1
QUERY_CHARS = 1_000
OUTPUT_BYTES = 4 << 20
_SLUG = r"team/[\w-]{1,24}/(evt_[0-9a-z]{26})"
_LINE = re.compile(rf"^\[([-0-9.e]{{1,24}})\] {_SLUG}", re.MULTILINE)


def is_wanted() -> bool:
    return caller.current().switch("AISQUARE_BRAIN", default=True)


def program() -> str | None:
    """Return gbrain's path, if it is wanted and installed.

    Relative folders on PATH are skipped, since they would let an open repository supply the
    program.
    """
    folders = filter(os.path.isabs, caller.current().env.get("PATH", "").split(os.pathsep))
    return shutil.which("gbrain", path=os.pathsep.join(folders)) if is_wanted() else None


def wanted_model() -> str:
    """Return the embedding model that the settings ask for, or "" if embeddings are off."""
    if not environment.hosted_embeddings_wanted():
        return ""
    return caller.current().env.get("AISQUARE_BRAIN_EMBED_MODEL", "").strip() or DEFAULT_MODEL


@dataclass
class Brain:
    project_id: str
    _lock: int | None = None

    @property
    def folder(self) -> Path:
        return paths.home() / "projects" / self.project_id / "brain"

    @property
    def exists(self) -> bool:
        made = self.folder / ".gbrain" / "brain.pglite" / "PG_VERSION"
        return made.exists() and not self._unfinished.exists()

    @property
    def _unfinished(self) -> Path:
        return self.folder / "unfinished"

    def model(self) -> str | None:
        """Return the brain's embedding model: "" for none, or None if that cannot be read."""
        with suppress(OSError, ValueError, AttributeError):
            config = json.loads((self.folder / ".gbrain" / "config.json").read_bytes())
            if config.get("embedding_disabled"):
                return ""
            return str(config.get("embedding_model") or "")
        return None

    @property
    def embeds(self) -> bool:
        return bool(wanted_model() and self.model())

    def mismatch(self) -> str:
        """Say how the settings differ from the brain's schema, which is fixed at its creation."""
        made, wanted = self.model() if self.exists else None, wanted_model()
        if made is None or made == wanted:
            return ""
        if not made:
            return "AISQUARE_BRAIN_EMBED is on, but the brain was created without embeddings"
        if not wanted:
            return f"the brain has embeddings ({made}), but AISQUARE_BRAIN_EMBED is off"
        return f"the brain has embeddings of {made}, but AISQUARE_BRAIN_EMBED_MODEL says {wanted}"

    def mismatch_fix(self) -> str:
        made = self.model()
        keep = "Unset AISQUARE_BRAIN_EMBED"
        if made:
            keep = "Set AISQUARE_BRAIN_EMBED=1"
            if wanted_model() or made != DEFAULT_MODEL:
                keep += f" and AISQUARE_BRAIN_EMBED_MODEL={made}"
        return f"{keep}, or rebuild: remove {self.folder} and run `aisquare team distill --all`."

    @contextmanager
    def opened(self, wait: float) -> Iterator[None]:
        """Hold the brain's lock.

        The gbrain process inherits it, so that it holds even if we are killed.
        """
        file = paths.private_folder(self.folder.parent) / "brain.lock"
        self._lock = os.open(file, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            deadline = time.monotonic() + wait
            while not locks.try_lock(self._lock):
                if time.monotonic() >= deadline:
                    raise Postponed(UNAVAILABLE, f"Another process keeps {self.folder} open.")
                time.sleep(0.01)
            yield
        finally:
            os.close(self._lock)
            self._lock = None

    def create(self) -> None:
        paths.private_folder(self.folder)
        if self._unfinished.exists():
            shutil.rmtree(self.folder / ".gbrain", ignore_errors=True)
        self._unfinished.touch(0o600)
        model = wanted_model()
        embedding = ["--embedding-model", model] if model else ["--no-embedding"]
        self._run(["init", "--pglite", *embedding], INIT_S, with_key=bool(model))
        self._unfinished.unlink()
        if not self.exists:
            message = f"{program()} made no brain. It must be garrytan/gbrain, not npm's gbrain."
            raise Postponed(UNAVAILABLE, message)

    def put(self, slug: str, page: str) -> None:
        self._run(["put", slug], PUT_S, page=page, with_key=self.embeds)

    def ask(self, query: str) -> dict[str, float]:
        """Search the brain, and return scores by event id, best first."""
        # A word that starts with a dash would be read as an option.
        query = text.one_line(query[:QUERY_CHARS]).lstrip("- ")
        if not query:
            return {}
        words = ["query", query, "--no-expand"] if self.embeds else ["search", query]
        return hits_in(self._run([*words, "--json"], SEARCH_S, with_key=self.embeds))

    def _run(self, words: list[str], seconds: float, *, with_key: bool, page: str = "") -> str:
        assert self._lock is not None
        return _run(words, seconds, self.folder, with_key=with_key, page=page, lock=self._lock)


def search(bus: Bus, query: str, limit: int) -> list[tuple[str, float]]:
    """Return event ids and scores, best first, or none if gbrain is absent, busy, slow or broken.

    An event that repeats another is given by its entry's `event_uid`. Removed and purged entries
    are left out.
    """
    brain = Brain(bus.pk)
    try:
        if not (brain.exists and program()):
            return []
        with brain.opened(SEARCH_WAIT_S):
            scores = brain.ask(query)
    except (AisquareError, OSError):
        return []
    kept = Distillate.objects.filter(
        bus_id=bus.pk, event__uid__in=list(scores)[:500], entry__isnull=False
    ).exclude(entry__status=Status.DELETED)
    standing = dict(kept.values_list("event__uid", "entry__event_uid"))
    best: dict[str, float] = {}
    for uid, score in scores.items():
        if uid in standing:
            best.setdefault(standing[uid] or uid, score)
    return list(best.items())[:limit]


def hits_in(output: str) -> dict[str, float]:
    """Parse gbrain's output, as JSON or as lines.

    Anything that is not one of our pages is skipped.
    """
    try:
        pairs = [(hit.get("score"), hit.get("slug")) for hit in json.loads(output)]
        found = [(score, m[1]) for score, slug in pairs if (m := re.fullmatch(_SLUG, str(slug)))]
    except (ValueError, TypeError, AttributeError, RecursionError):
        found = _LINE.findall(output)
    scores: dict[str, float] = {}
    for score, uid in found:
        with suppress(TypeError, ValueError, OverflowError):
            if math.isfinite(value := float(score)):
                scores[uid] = max(value, scores.get(uid, value))
    return dict(sorted(scores.items(), key=lambda pair: -pair[1]))


def version() -> str:
    with tempfile.TemporaryDirectory() as nowhere:
        words = _run(["--version"], SEARCH_S * 2, Path(nowhere), with_key=False).split()
    return text.one_line(words[-1])[:40] if words else "of an unknown version"


def _run(
    words: list[str],
    seconds: float,
    folder: Path,
    *,
    with_key: bool,
    page: str = "",
    lock: int | None = None,
) -> str:
    """Run gbrain, and return its output.

    It starts in `folder`, since bun reads any `.env` it finds.
    """
    env = environment.basic(with_key=with_key)
    env |= {"GBRAIN_HOME": str(folder), "GBRAIN_SKIP_STARTUP_HOOKS": "1"}
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        try:
            child = subprocess.Popen(
                [program() or "gbrain", *words],
                cwd=folder,
                env=env,
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                pass_fds=[] if lock is None or not processes.can_hand_over_locks() else [lock],
                **processes.detached(),
            )
        except OSError as problem:
            raise Postponed(UNAVAILABLE, f"gbrain cannot be started: {problem}.") from None
        try:
            child.communicate(page.encode(), seconds)
        except subprocess.TimeoutExpired:
            raise Postponed(UNAVAILABLE, f"`gbrain {words[0]}` took over {seconds} s.") from None
        finally:
            _end(child)
        if child.returncode:
            said = _complaint(_read(err) or _read(out), env.get("OPENAI_API_KEY"))
            message = f"`gbrain {words[0]}` exited with {child.returncode}: {said}"
            raise AisquareError(UNAVAILABLE, message)
        return _read(out)


def _end(child: "subprocess.Popen[bytes]") -> None:
    """Give it a moment to close its database, then end it with all that it started."""
    if sys.platform != "win32" and hasattr(os, "killpg"):
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(child.pid, signal.SIGTERM)
            child.wait(STOP_S)
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(OUTPUT_BYTES).decode(errors="replace").strip()


def _complaint(said: str, key: str | None) -> str:
    said = said.replace(key, "[key]") if key else said
    return text.shorten(text.one_line(redact(said[-2_000:], "strict"))[-300:], 400) or "no message"
