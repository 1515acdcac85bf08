"""Reads the diff of the work that was handed in for a task, a page at a time.

Whole files are decoded and redacted, so a secret is found even if a hunk holds only its middle.
They are compared outside the repository, whose attributes could hide a file or run a program.
"""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from bus.code import selectors as code
from bus.code import trees
from bus.fleet import git
from bus.models import Task
from memory.access import viewers
from memory.core import config, textfiles
from memory.core.errors import AisquareError
from memory.core.git import GitRepository
from memory.core.redaction import redact

FILE_BYTES = 1 << 20
FILE_LINES = 10_000
LINE_CHARS = 2_000
# A page ends with the file that passes one of these.
PAGE_FILES = 100
PAGE_LINES = 3_000
PAGE_BYTES = 2 << 20

ABSENT, SUBMODULE = "000000", "160000"
MODES = {"100644": "file", "100755": "executable", "120000": "link", SUBMODULE: "submodule"}
STATUSES = {"A": "added", "D": "deleted", "R": "renamed"}
KINDS = {"+": "added", "-": "removed", " ": "same"}
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_FILE = re.compile(r"^diff --git \S{0,9}old/(\d+) .*\n", re.MULTILINE)


@dataclass(frozen=True)
class DiffLine:
    # One of KINDS, or "gap" for the lines between two hunks.
    kind: str
    old: int | None = None
    new: int | None = None
    text: str = ""


@dataclass(frozen=True)
class FileVersion:
    path: str
    mode: str
    blob: str


@dataclass
class FileDiff:
    status: str
    old: FileVersion
    new: FileVersion
    lines: list[DiffLine] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What the reader does not get to see.
    warnings: list[str] = field(default_factory=list)
    added: int = 0
    removed: int = 0

    @property
    def path(self) -> str:
        return visible(self.new.path)

    @property
    def old_path(self) -> str:
        return visible(self.old.path)


@dataclass(frozen=True)
class DiffPage:
    files: list[FileDiff]
    # How many files come before these, and how many there are in all.
    start: int
    total: int

    @property
    def end(self) -> int:
        return self.start + len(self.files)


def read(task: Task, start: int = 0) -> DiffPage:
    """Return the files from number `start` on. Raise AisquareError if they cannot be shown."""
    repository = _repository(task)
    changed = list(_changed(repository, task))
    start = start if 0 <= start < len(changed) else 0
    files = changed[start : start + PAGE_FILES]
    texts = _texts(repository, files)
    hunks, shown = _compare(texts), list[FileDiff]()
    for number, (file, (old, new)) in enumerate(zip(files, texts, strict=False)):
        _fill(file, old, new, hunks.get(number, ""))
        shown.append(file)
        if sum(len(one.lines) for one in shown) >= PAGE_LINES:
            break
    return DiffPage(shown, start, len(changed))


def visible(line: str) -> str:
    """Spell out the characters that are invisible, or that reorder the text around them."""
    if line.replace("\t", "").isprintable():
        return line
    return "".join(c if c.isprintable() or c == "\t" else f"‹U+{ord(c):04X}›" for c in line)


def _repository(task: Task) -> GitRepository:
    """Return the repository to read, if the viewer may see this work.

    A teammate's hand-in can name any commit, so only the host is shown what that holds here.
    """
    ends = code.diff_arguments(task)[:2]
    if not (task.code and ends and all(map(git.HASH.fullmatch, ends))):
        raise AisquareError("not_found", "No change to the code was handed in with git.")
    may_see = code.shows_paths() or (task.checkout and not task.code["by"])
    if may_see and (found := code.repository(task)):
        return found
    where = "never pushed" if task.code["uncommitted"] else "there until its author pushes it"
    message = f"This code was handed in on another machine, and is {where}."
    if task.checkout and may_see:
        message = "The repository that held this code is gone, or no longer has the commit."
    elif not task.code["uncommitted"]:
        message += " Then fetch it, and open this page on your own machine."
    raise AisquareError("not_found", message)


def _changed(repository: GitRepository, task: Task) -> Iterator[FileDiff]:
    flags = ("-r", "-z", "--find-renames", "--ignore-submodules=none")
    words = iter(trees.names(repository.run("diff-tree", *flags, *code.diff_arguments(task))))
    for record in words:
        old_mode, new_mode, old_blob, new_blob, letter = record[1:].split()
        old = FileVersion(next(words), old_mode, old_blob)
        new = FileVersion(next(words) if letter[0] == "R" else old.path, new_mode, new_blob)
        file = FileDiff(STATUSES.get(letter[0], ""), old, new)
        was, now = MODES.get(old_mode), MODES.get(new_mode)
        if was and now and was != now:
            file.notes.append(f"Changed from {was} to {now}.")
        elif (kind := now or was) != "file":
            file.notes.append(f"{kind}.".capitalize())
        yield file


def _texts(repository: GitRepository, files: list[FileDiff]) -> list[tuple[str, str]]:
    """Return the old and new text of as many of the files as fit a page."""
    blobs = [_blobs(file) for file in files]
    asked = "".join(f"{blob}\n" for pair in blobs for blob in pair).encode()
    listed = repository.run("cat-file", "--batch-check", stdin=asked).decode().splitlines()
    sizes = {words[0]: int(words[2]) for words in map(str.split, listed) if words[1] == "blob"}
    wanted, fitting = dict[str, None](), list[FileDiff]()
    for file, pair in zip(files, blobs, strict=True):
        if sum(sizes[blob] for blob in wanted) >= PAGE_BYTES:
            break
        fitting.append(file)
        if all(sizes.get(blob, FILE_BYTES + 1) <= FILE_BYTES for blob in pair):
            wanted |= dict.fromkeys(pair)
    contents = _contents(repository, list(wanted))
    return [_decoded(file, contents, sizes) for file in fitting]


def _blobs(file: FileDiff) -> list[str]:
    sides = () if file.old.blob == file.new.blob else (file.old, file.new)
    return [side.blob for side in sides if side.mode not in (ABSENT, SUBMODULE)]


def _contents(repository: GitRepository, blobs: list[str]) -> dict[str, bytes]:
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    output, at, contents = repository.run("cat-file", "--batch", stdin=asked), 0, {}
    for blob in blobs:
        start = output.index(b"\n", at) + 1
        end = start + int(output[at:start].split()[2])
        contents[blob], at = output[start:end], end + 1
    return contents


def _decoded(file: FileDiff, contents: dict[str, bytes], sizes: dict[str, int]) -> tuple[str, str]:
    if file.old.blob == file.new.blob:
        file.notes.append("Its content is the same.")
        return "", ""
    size = " → ".join(f"{sizes[blob]:,}" for blob in _blobs(file) if blob in sizes)
    if any(blob not in contents for blob in _blobs(file)):
        why = f"Too large to show: {size} bytes." if size else "This clone lacks its content."
        file.warnings.append(why)
        return "", ""
    old, new = (
        f"Commit {side.blob}\n"
        if side.mode == SUBMODULE
        else textfiles.decode_lossy(contents.get(side.blob, b""), "backslashreplace")
        for side in (file.old, file.new)
    )
    if "\0" in old or "\0" in new:
        file.warnings.append(f"Binary: {size} bytes.")
        return "", ""
    if old == new:
        file.notes.append("Only its line endings or its encoding changed." if old else "Empty.")
    return old, new


def _compare(texts: list[tuple[str, str]]) -> dict[int, str]:
    """Return git's patch for each pair that differs, by its number."""
    with tempfile.TemporaryDirectory(prefix="aisquare-diff-") as name:
        for side, folder in enumerate((Path(name, "old"), Path(name, "new"))):
            folder.mkdir()
            for number, pair in enumerate(texts):
                (folder / str(number)).write_bytes(pair[side].encode())
        flags = ("--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text", "-U3")
        done = git.run(Path(name), "diff", *flags, "--no-renames", "old", "new", check=False)
    if done.returncode not in (0, 1):
        raise git.GitError(done.stderr)
    parts = _FILE.split(done.stdout)[1:]
    return dict(zip(map(int, parts[::2]), parts[1::2], strict=True))


def _fill(file: FileDiff, old: str, new: str, patch: str) -> None:
    """Give the file its lines, with the text that may be shown."""
    level = config.get("redaction.level")
    level = "standard" if level == "off" and viewers.current() else level
    olds, news = (redact(whole, level, keep_lines=True).split("\n") for whole in (old, new))
    raw, steps = new.split("\n"), list(_steps(patch))
    file.added = sum(step.kind == "added" for step in steps)
    file.removed = sum(step.kind == "removed" for step in steps)
    warnings = dict[str, None]()
    for step in islice(steps, FILE_LINES):
        said = news[step.new - 1] if step.new else olds[step.old - 1] if step.old else ""
        if step.kind == "added" and step.new and said != raw[step.new - 1]:
            warnings["It adds what seems to be a secret, which is hidden here."] = None
        if len(said) > LINE_CHARS:
            said = f"{said[:LINE_CHARS]}…"
            warnings[f"Lines are cut at {LINE_CHARS:,} characters."] = None
        file.lines.append(DiffLine(step.kind, step.old, step.new, visible(said)))
    if len(steps) > FILE_LINES:
        warnings[f"Only the first {FILE_LINES:,} of {len(steps):,} lines are shown."] = None
    if old and new and old.endswith("\n") != new.endswith("\n"):
        file.notes.append(f"It {'now' if new[-1] == chr(10) else 'no longer'} ends in a newline.")
    file.warnings += warnings


def _steps(patch: str) -> Iterator[DiffLine]:
    """Yield the kind and the numbers of each line of a patch."""
    old = new = 0
    for line in patch[patch.find("@@") :].split("\n")[:-1]:
        if hunk := _HUNK.match(line):
            if old or new:
                yield DiffLine("gap")
            old, new = int(hunk[1]), int(hunk[2])
        # Git can be set to leave out the mark of an empty line.
        elif kind := KINDS.get(line[:1] or " "):
            yield DiffLine(
                kind, None if kind == "added" else old, None if kind == "removed" else new
            )
            old, new = old + (kind != "added"), new + (kind != "removed")
