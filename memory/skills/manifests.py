"""Parses and validates a SKILL.md, in the Agent Skills format or in either of Squad's."""

import re
from dataclasses import dataclass

from memory.core import limits, text
from memory.exchange import bundles, frontmatter
from memory.exchange.bundles import MANIFEST, refusal
from memory.skills import relevance
from memory.skills.models import Confidence

CUE_CHARS = 4_000
_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
# Squad's own tool writes no front matter: a heading, then lines such as `**Confidence:** low`.
_BOLD_FIELD = re.compile(r"^\*\*(Confidence|Updated):\*\*[ \t]*(.*)$", re.MULTILINE)
_PROSE_LINE = re.compile(r"^[^\s#`-].*", re.MULTILINE)


@dataclass(frozen=True)
class SkillManifest:
    name: str
    description: str
    confidence: str
    cues: str


def read(said: str, name: str) -> SkillManifest:
    """Return what a SKILL.md says of itself.

    Missing fields get defaults, since other tools' skills are read here too.
    """
    document = frontmatter.split(said)
    stated = document.string("confidence") or dict(_BOLD_FIELD.findall(said)).get("Confidence", "")
    stated = stated.strip().lower()
    opening = _PROSE_LINE.search(_BOLD_FIELD.sub("", document.body))
    description = text.one_line(document.string("description") or (opening[0] if opening else name))
    description = description[: limits.SKILL_DESCRIPTION_CHARS]
    more = [*document.strings("triggers"), document.string("domain")]
    return SkillManifest(
        name,
        description,
        confidence=stated if stated in Confidence.values else Confidence.LOW.value,
        cues=relevance.cues_of(" ".join([name, description, *more])[:CUE_CHARS]),
    )


def stated_name(said: str) -> str:
    """Return the `name` field as a slug, or "" if there is none.

    Clients load a skill called `My Tool` too.
    """
    name = frontmatter.split(said).string("name")
    return name and bundles.slug(name)


def validate(said: str) -> None:
    """Raise unless the SKILL.md has what a client needs to load it."""
    document = frontmatter.split(said)
    if not document.head and said.lstrip().startswith("# ") and _BOLD_FIELD.search(said):
        return
    if not document.string("description"):
        fix = "Put `description: …` between two `---` lines at its top."
        raise refusal(f"{MANIFEST} has no description. {fix}")
    if (length := len(document.string("description"))) > (most := limits.SKILL_DESCRIPTION_CHARS):
        raise refusal(
            f"The description has {length:,} characters; the limit is {most:,}. Shorten it."
        )


def checked_name(name: str) -> str:
    """Return the name, or raise if it is not a valid name for a skill."""
    if len(name) > limits.SKILL_NAME_CHARS or name != name.lower() or not _NAME.fullmatch(name):
        raise refusal(
            f"{text.one_line(name)[:80]!r} cannot name a skill. Use up to "
            f"{limits.SKILL_NAME_CHARS} lower-case letters, digits and single hyphens: deploy-web."
        )
    return name
