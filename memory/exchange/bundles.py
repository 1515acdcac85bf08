"""Holds a skill's files in memory, and checks their paths, sizes and secrets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memory.core import config, limits, text, textfiles
from memory.core.errors import AisquareError
from memory.core.redaction import redact
from memory.exchange import archives

MANIFEST = "SKILL.md"
# The NULs are those of UTF-16 and UTF-32.
_READABLE_RUN = re.compile(rb"[\t\n\r -~]{16,}|(?:[\t\n\r -~]\0{1,3}){15,}[ -~]?")


@dataclass(frozen=True)
class BundleFile:
    """Holds one file of a skill. A path that ends in a slash is an empty folder."""

    path: str
    content: bytes = b""
    executable: bool = False
    redacted: bool = False

    @property
    def is_folder(self) -> bool:
        return self.path.endswith("/")

    @property
    def label(self) -> str:
        return f"{self.path} (runs)" if self.executable else self.path

    def decoded(self) -> textfiles.TextFile:
        return textfiles.decode(self.content, self.path)

    def text(self) -> str:
        """Return the content for reading. A script may be in any encoding, but not binary."""
        said = textfiles.decode_lossy(self.content)
        if "\0" in said:
            message = f"{self.path} holds binary data, not text. Get it with `skill export`."
            raise AisquareError("invalid_file", message, self.path)
        return said


def manifest_in(files: Sequence[BundleFile]) -> BundleFile:
    for file in files:
        if file.path == MANIFEST:
            return file
    raise refusal(f"There is no {MANIFEST}. Write one, with a name and a description.")


def checked(files: Sequence[BundleFile]) -> list[BundleFile]:
    """Return the files sorted and redacted, or raise if they cannot be stored."""
    check_size(len(files), sum(len(file.content) for file in files))
    taken: set[str] = set()
    for file in files:
        check_path(file.path)
        if file.path in taken:
            raise refusal(f"{file.path} is there twice. Keep one.")
        taken.add(file.path)
    for path in taken:
        if clash := taken.intersection(path[: slash.start()] for slash in re.finditer("/", path)):
            raise refusal(f"{clash.pop()} is both a file and a folder. Rename one.")
    return sorted(map(_without_secrets, files), key=lambda file: file.path)


def check_size(count: int, size: int) -> None:
    if count > limits.SKILL_FILES:
        raise refusal(f"The skill has more than {limits.SKILL_FILES:,} files. Leave some out.")
    if size > limits.SKILL_BYTES:
        raise refusal(f"The skill is larger than {limits.SKILL_BYTES >> 20} MiB. Leave files out.")


def check_path(path: str) -> None:
    parts = path.removesuffix("/").split("/")
    shown = text.one_line(_redacted(path[: limits.PATH_CHARS]))[:200]
    if len(path) > limits.PATH_CHARS or len(parts) > limits.SKILL_DEPTH:
        most = f"{limits.PATH_CHARS:,} characters or {limits.SKILL_DEPTH} levels"
        raise refusal(f"The path {shown} has more than {most}. Move the file up.")
    # Refuse `.git`, because git would run the commands that a stranger's config names.
    if "\\" in path or any(part.lower() in ("", ".", "..", ".git") for part in parts):
        raise refusal(f"The path {shown!r} is not a plain path inside the skill. Rename the file.")
    if "\n" in path or text.clean(path) != path or _redacted(path) != path:
        raise refusal(f"The path {shown!r} holds a control character or a secret. Rename the file.")


def slug(title: str) -> str:
    """Return a skill's name for any title. It is safe as a folder's name."""
    words = re.findall(r"[^\W_]+", text.folded(title))
    return "-".join(words)[: limits.SKILL_NAME_CHARS].rstrip("-") or "skill"


def refusal(message: str) -> AisquareError:
    return AisquareError("invalid_file", message)


def _without_secrets(file: BundleFile) -> BundleFile:
    try:
        decoded = file.decoded()
    except AisquareError:
        readable = "\n".join(map(_readable, archives.contents(file.content)))
        if _redacted(readable) != readable:
            message = f"{file.path} holds a secret, which can be cut only out of UTF-8 text."
            raise refusal(f"{message} Take it out, or leave the file out.") from None
        return file
    said = text.clean(decoded.text)
    safe = _redacted(said)
    return file if safe == said else replace(file, content=decoded.encode(safe), redacted=True)


def _readable(data: bytes) -> str:
    """Return what can be searched for secrets: all of a text, or the strings in binary data."""
    if b"\0" in data:
        data = b"\n".join(_READABLE_RUN.findall(data)).replace(b"\0", b"")
    return textfiles.decode_lossy(data)


def _redacted(said: str) -> str:
    return redact(said, config.get("redaction.level"))
