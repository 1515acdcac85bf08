"""The JSON of skills and their files, for `--json` and REST alike."""

from typing import Annotated, cast

from memory import serializers
from memory.core.schema import Out, described
from memory.exchange.bundles import BundleFile
from memory.skills.selectors import SkillCard


class SkillOut(serializers.FittingSkillOut):
    author: str
    sessions: Annotated[int, described("How many sessions have used it.")]


def skill_card(card: SkillCard) -> SkillOut:
    author = card.entry.author if card.entry else "aisquare"
    return {**card.brief(), "author": author, "sessions": getattr(card.of, "sessions", 0)}


class SkillFileOut(Out):
    path: str
    size: int
    executable: bool
    redacted: Annotated[bool, described("A secret was taken out of it.")]


def skill_file(file: BundleFile) -> SkillFileOut:
    return {
        "path": file.path,
        "size": len(file.content),
        "executable": file.executable,
        "redacted": file.redacted,
    }


class WholeFileOut(SkillFileOut):
    base64: str


class WholeSkillOut(SkillOut):
    text: Annotated[str, described("Its SKILL.md.")]
    bundle: list[SkillFileOut]


def whole_skill(card: SkillCard) -> WholeSkillOut:
    """Return a skill with its text and its files. An earned one has its entry's fields too."""
    own = serializers.entry(card.entry) if card.entry else {"text": card.text}
    files = [skill_file(file) for file in card.files()]
    return cast("WholeSkillOut", {**own, **skill_card(card), "bundle": files})
