"""Checks that the user typed what an agent quotes, so that the agent may act on their word."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memory.access.actors import Actor, ActorKind
from memory.core import intake, limits, text
from memory.core.errors import AisquareError
from memory.entries.edits import EntryChanges
from memory.models import Entry, Prompt
from memory.projects import capture, places

# Of the words that say what a text is about, this share must be the user's.
MIN_SHARE = 1 / 3


def on_users_word(
    actor: Actor,
    place: places.Place,
    quote: str | None,
    *,
    wording: str = "",
    target: Entry | None = None,
    sessions: Sequence[str] = (),
) -> Actor:
    """Return the actor with the user's sentence as its `quote`, or raise `not_allowed`.

    `wording` is the text to be saved, and `target` the entry to be changed, replaced or ended.
    `sessions` is for a caller that is not itself the session in which the user typed.
    """
    if quote is None or actor.is_person:
        return actor
    quote = intake.prose(quote, "quote", required=True, most=limits.QUOTE_CHARS)
    prompt, said = _find(actor, place, quote, sessions or [actor.session_id])
    if wording:
        _check_wording(said, wording, target)
    if target and target.session_id != prompt.session_id:
        _check_target(said, wording, target, prompt)
    return replace(actor, quote=said, session_id=prompt.session_id)


def for_edit(
    actor: Actor,
    place: places.Place,
    quote: str | None,
    entry: Entry,
    changes: EntryChanges,
    sessions: Sequence[str] = (),
) -> Actor:
    """Call `on_users_word` for an edit.

    A change to an entry's words or kind signs the whole entry, so the quote must support all of it.
    """
    is_signed = any((changes.text, changes.title, changes.why, changes.kind))
    wording = f"{changes.title or ''} {changes.text or entry.text}".strip() if is_signed else ""
    return on_users_word(actor, place, quote, wording=wording, target=entry, sessions=sessions)


def _find(
    actor: Actor, place: places.Place, quote: str, sessions: Sequence[str]
) -> tuple[Prompt, str]:
    """Return the latest prompt that holds the quote, and the whole sentences that it is from."""
    wanted = _bare_words(quote)
    if len(wanted.split()) < 2 and (wanted.isascii() or len(wanted) < 6):
        raise _refusal("One word says too little. Quote the user's whole sentence")
    prompts = Prompt.objects.filter(
        owner_id=actor.user_id, session_id__in=[name for name in sessions if name]
    )
    why = "The user did not type those words in this session. Copy them exactly, from one prompt"
    for prompt in prompts.order_by("-pk")[: limits.QUOTED_PROMPTS]:
        if wanted.strip() not in _bare_words(prompt.text):
            continue
        if prompt.scripted:
            why = "A script sent those words, not a person"
        elif said := _sentences_with(wanted, prompt.text):
            return prompt, said
        else:
            why = "Those words seem to be pasted or quoted. Ask the user to say it themselves"
    if not capture.is_on(place.project.pk, actor.session_id):
        why = "Capture is off, so what the user types is not kept and cannot be checked"
    elif not prompts.exists():
        why = "No hook has reported a prompt of this session, so the quote cannot be checked"
    raise _refusal(why)


def _sentences_with(wanted: str, typed: str) -> str:
    """Return the user's own sentences that hold the quote, or "" if they were pasted or reported.

    Whole sentences are kept, so that "push to main" cannot be cut from "never push to main".
    """
    from memory.language import prose  # Slow to load, and seldom needed.

    own = list(prose.sentences(typed))
    letters = [_bare_words(sentence.text) for sentence in own]
    start = "".join(letters).find(wanted.strip())
    if start < 0:
        return ""
    end, position, touched = start + len(wanted.rstrip()), 0, []
    for sentence, words in zip(own, letters, strict=True):
        if position < end and position + len(words) > start:
            touched.append(sentence)
        position += len(words)
    is_reported = any(prose.is_reported(sentence) for sentence in touched)
    return "" if is_reported else text.one_line(" ".join(sentence.text for sentence in touched))


def _check_wording(said: str, wording: str, target: Entry | None) -> None:
    """Raise if the text to be saved says much more than the quote, or contradicts it."""
    from memory.language import clashes, subjects  # Slow to load, and seldom needed.

    quoted, written = subjects.of(said), subjects.of(wording[: limits.PROMPT_CHARS])
    known = quoted
    if target and (target.author_kind == ActorKind.PERSON or target.is_standing):
        known |= subjects.of(target.text[: limits.PROMPT_CHARS])
    is_verbatim = _bare_words(wording) == _bare_words(said) and bool(written)
    if not is_verbatim and (
        quoted.isdisjoint(written) or len(written & known) < MIN_SHARE * len(written)
    ):
        raise _refusal(
            "The text says much that the quote does not. Keep to the user's words and language"
        )
    if clashes.between(said, wording) == clashes.CONTRADICTS:
        raise _refusal(
            f"The text contradicts what the user said: {text.shorten(said, 200)!r}. Reword it"
        )


def _check_target(said: str, wording: str, target: Entry, prompt: Prompt) -> None:
    """Raise unless the quote is about the entry, and was typed after the entry was saved."""
    from memory.language import subjects  # Slow to load, and seldom needed.

    if prompt.created_at < target.created_at:
        raise _refusal(f"The user said that before entry {target.short_id} was saved. Ask them")
    about = subjects.of(f"{said} {wording[: limits.PROMPT_CHARS]}")
    is_named = target.short_id in said or target.uid in said
    if not is_named and about.isdisjoint(subjects.of(target.words[: limits.PROMPT_CHARS])):
        raise _refusal(
            f"The quote is not about entry {target.short_id}. Ask the user which they mean"
        )


def _bare_words(words: str) -> str:
    """Drop case, spacing and punctuation, since a model rarely copies them exactly."""
    return "".join(f"{word} " for word in re.findall(r"\w+", text.folded(words)))


def _refusal(why: str) -> AisquareError:
    message = f"{why}. Nothing was changed. Without --quote, you can save it as your own note."
    return AisquareError("not_allowed", message, "quote")
