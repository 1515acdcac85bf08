"""Renders an entry as a bullet of the managed block, escaped so that it cannot break out of it."""

import re

from aisquare_site.agents.clientfiles import mentions
from memory.core import frames
from memory.models import Entry
from memory.rules import precedence
from memory.rules.models import Rule

_BULLET = re.compile(r"^- \[\w+\] .*(?:\n  >.*)*", re.MULTILINE)


def of(entry: Entry) -> str:
    """Return the entry's bullet. It has no date or local path, so all clones agree."""
    marks = [entry.byline, *(frames.inline(mark, 100) for mark in entry.action_marks)]
    marks += precedence.marks(entry)
    if entry.stale_reason:
        marks.append("stale: its code has changed")
    marks += [frames.inline(" ".join(entry.files[:3]), 100)] if entry.files else []
    body = frames.quote(entry.words)
    return _defused(f"- [{entry.short_id}] ({', '.join(marks)}) {body}")


def reach_of(rule: Rule) -> list[str]:
    """Return sub-bullets that say which files and commands the rule applies to."""
    return [
        _defused(f"  - {label}: {', '.join(f'`{frames.inline(glob, 1000)}`' for glob in globs)}")
        for label, globs in (("For files", rule.on_path), ("For commands", rule.on_command))
        if globs
    ]


def found_in(block: str) -> set[str]:
    return set(_BULLET.findall(block))


def _defused(lines: str) -> str:
    # Editors and formatters trim the ends of lines, which must not make a file stale.
    trimmed = "\n".join(line.rstrip() for line in lines.split("\n"))
    return mentions.defuse(trimmed.replace("<!--", "<\\!--"))
