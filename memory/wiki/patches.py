"""Edits one part of a page's text and leaves the rest alone.

An edit that could mean several places is refused.
"""

import re

from memory.core import limits, text
from memory.core.errors import AisquareError
from memory.wiki import markup
from memory.wiki.markup import MarkdownHeading, TextSpan

NAMES_OFFERED = 12


def only_one(found: list[int], what: str, typed: str, among: list[str], advice: str) -> int:
    """Return the single match in `found`, or raise an error that says what there is instead."""
    if len(found) > 1:
        raise AisquareError("ambiguous_id", f"{len(found)} {what}s fit {typed!r}. {advice}", typed)
    if not found:
        offer = ", ".join(repr(name[:60]) for name in among[:NAMES_OFFERED]) or "none"
        more = ", …" if len(among) > NAMES_OFFERED else ""
        raise AisquareError("not_found", f"No {what} is {typed!r}. There is {offer}{more}.", typed)
    return found[0]


def section(body: str, name: str) -> tuple[MarkdownHeading, TextSpan]:
    """Return a heading and the span of its section.

    The section ends at the next heading of the same or a higher level. `Outer > Inner` picks one of
    several headings with the same title.
    """
    headings = markup.layout(body).headings
    wanted = text.folded(re.sub(r"^#{1,6} ", "", name.strip()))
    found, above = [], list[MarkdownHeading]()
    for number, heading in enumerate(headings):
        above = [*(outer for outer in above if outer.level < heading.level), heading]
        titles = [text.folded(one.title) for one in above]
        if any(" > ".join(titles[start:]) == wanted for start in range(len(titles))):
            found.append(number)
    titles = [heading.title for heading in headings]
    number = only_one(found, "heading", name, titles, "Name its parent too, as 'Outer > Inner'.")
    heading = headings[number]
    later = (one.span.start for one in headings[number + 1 :] if one.level <= heading.level)
    return heading, TextSpan(heading.span.start, next(later, len(body)))


def part(body: str, name: str) -> str:
    """Return the text that `[[Title#name]]` refers to.

    That is a section, a nested section (`A#B`), or the block `^id`.
    """
    if re.fullmatch(r"\^[\w-]+", name):
        for span in markup.layout(body).paragraphs:
            if (block := body[slice(*span)].rstrip()).endswith(name):
                return block.removesuffix(name).rstrip()
    try:
        return body[slice(*section(body, name)[1])]
    except AisquareError:
        if "#" not in name.strip("# "):
            raise
        return body[slice(*section(body, name.replace("#", " > "))[1])]


def patch_section(body: str, name: str, new: str, *, append: bool = False) -> str:
    """Return the body with one section replaced, or with `new` appended to it.

    The heading stays, unless `new` starts with a heading of the same or a higher level.
    """
    heading, whole = section(body, name)
    old, new = body[heading.span.end : whole.end], new.strip("\r\n")
    opening = body[slice(*heading.span)].rstrip("\n") + "\n"
    first = next(iter(markup.layout(new).headings), None)
    if append:
        opening += old.rstrip("\n") + ("\n" if old.strip() else "")
    elif first and first.span.start == 0 and first.level <= heading.level:
        opening = ""
    elif new and old.startswith("\n"):
        opening += "\n"
    patched = (opening + new).rstrip("\n")
    was = body[slice(*whole)]
    gap = was[len(was.rstrip("\n")) :]
    # An underlined heading that came straight after a paragraph would become part of it.
    if gap == "\n" and whole.end < len(body) and body[whole.end] != "#":
        gap = "\n\n"
    return markup.spliced(body, [(whole, patched + gap)])


def replace(
    body: str, old: str, new: str, occurrence: int | None = None, *, every: bool = False
) -> str:
    """Return the body with `old` replaced by `new`.

    `old` must occur exactly once, unless `occurrence` (from 1) or `every` is given.
    """
    old = old.replace("\r\n", "\n")
    if not old:
        raise AisquareError("invalid_value", "The text to find is empty. Give some.")
    found = body.count(old)
    if found < (occurrence or 1):
        message = f"The page has that text {text.count(found, 'time')}. Copy it exactly from there."
        raise AisquareError("not_found", message)
    if every and len(body) + found * (len(new) - len(old)) > limits.PAGE_CHARS:
        message = f"The page would pass {limits.PAGE_CHARS:,} characters. Replace less."
        raise AisquareError("invalid_value", message)
    if every:
        return body.replace(old, new)
    if found > 1 and not occurrence:
        message = f"The page has that text {found} times. Give more of it, --occurrence N or --all."
        raise AisquareError("ambiguous_id", message)
    *before, after = body.split(old, occurrence or 1)
    return old.join(before) + new + after
