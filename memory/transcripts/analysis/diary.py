"""Summarises a session as a diary entry of a few lines, without calling a model."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from memory.access.actors import Actor, ActorKind
from memory.core import text
from memory.entries import storage
from memory.kinds import EntryWrite
from memory.models import Entry, Kind
from memory.rules import prompt_rules
from memory.transcripts.analysis import corrections, fixes
from memory.transcripts.analysis.lessons import LessonCandidate
from memory.transcripts.models import Transcript, Turn, TurnKind
from memory.transcripts.retrieval.threads import decisions_in

SOURCE, ACTION = "transcript", "session"
FILES, LISTED, LESSONS = 30, 8, 100
LINE_BYTES = 300
# A shorter prompt, such as "hi" or "go on", is the goal only if there is no other.
GOAL_WORDS = 3


@dataclass
class Diary:
    """Collects a bounded summary of a session. Pass each turn to `see`, in order."""

    goal: str = ""
    last_words: str = ""
    turns: int = 0
    first_at: datetime | None = None
    last_at: datetime | None = None
    has_answer: bool = False
    files: dict[str, None] = field(default_factory=dict)
    decisions: deque[str] = field(default_factory=lambda: deque(maxlen=LISTED))
    corrected: deque[str] = field(default_factory=lambda: deque(maxlen=LISTED))
    taught: deque[LessonCandidate] = field(default_factory=lambda: deque(maxlen=LESSONS))
    commands: fixes.Tracker = field(default_factory=fixes.Tracker)

    @classmethod
    def of(cls, transcript: Transcript) -> "Diary":
        diary = cls()
        for turn in transcript.turns.order_by("number").iterator(chunk_size=200):
            diary.see(turn)
        return diary

    def see(self, turn: Turn) -> None:
        self.turns += 1
        self.first_at, self.last_at = self.first_at or turn.at, turn.at or self.last_at
        self.commands.see(turn)
        if turn.voice == TurnKind.USER:
            if len(self.goal.split()) < GOAL_WORDS and len(turn.text) > len(self.goal):
                self.goal = _line(turn.text)
            self._see_prompt(turn)
        else:
            self.has_answer = True
        if turn.voice == TurnKind.EDIT and len(self.files) < FILES:
            self.files[text.one_line(turn.text)] = None
        if turn.voice in (TurnKind.USER, TurnKind.AGENT):
            self.last_words = turn.text if turn.voice == TurnKind.AGENT else ""
            self.decisions += (f"{turn.voice}: {_line(one)}" for one in decisions_in(turn.text))

    def _see_prompt(self, prompt: Turn) -> None:
        """Collect a prompt's corrections and rules. A directive is worded as the hook words it."""
        found = corrections.find(prompt.text, after_agent=self.has_answer)
        if found and found.said:
            self.corrected.append(found.said)
        directives = prompt_rules.directives_in(prompt.text)
        if directives.retraction and directives.retraction.is_sure and self.taught:
            self.taught.pop()
        if directives.rules:
            self.taught += (LessonCandidate(prompt, rule.text, True) for rule in directives.rules)
        elif found and found.rule:
            self.taught.append(LessonCandidate(prompt, found.rule, found.is_firm))

    def lessons(self) -> list[LessonCandidate]:
        failures = self.commands.failures.values()
        fixed = (
            LessonCandidate(one.worked, one.rule) for one in failures if one.worked and one.rule
        )
        return [*self.taught, *fixed]

    def lines(self) -> Iterator[str]:
        failures = list(self.commands.failures.values())
        if self.goal:
            yield f"Goal: {self.goal}"
        if self.files:
            yield f"Files: {', '.join(self.files)}"
        for heading, items in (
            ("Failed commands", [_failure(one) for one in failures]),
            ("Decisions", list(self.decisions)),
            ("Corrections by the user", list(self.corrected)),
        ):
            if items:
                yield f"{heading}:"
                yield from (f"- {item}" for item in list(dict.fromkeys(items))[-LISTED:])
        unsolved = sum(not (one.worked or one.passed) for one in failures)
        left = f" ({text.count(unsolved, 'command')} left failing)" if unsolved else ""
        ending = (
            f"the agent said: {_line(self.last_words)}" if self.last_words else "no last answer"
        )
        yield f"Outcome{left}: {ending}"


def write(transcript: Transcript, diary: Diary) -> None:
    """Save the session's diary entry, unless somebody has reworded it. Call in a transaction."""
    if transcript.is_commit:
        return
    author = Actor(ActorKind.SYSTEM, SOURCE, session_id=transcript.session_id)
    entry = transcript.diary or Entry(
        owner_id=transcript.owner_id,
        project_id=transcript.project_id,
        kind=Kind.DIARY,
        source=SOURCE,
        agent=transcript.agent,
        # These two make it automatic: never briefed, listed unasked, embedded or exported.
        action=ACTION,
        chatter=True,
        created_at=transcript.started_at,
        updated_at=transcript.ended_at,
    )
    if transcript.diary_purged or (entry.pk and entry.author_kind != ActorKind.SYSTEM):
        return
    before = entry.text
    heading = (
        f"{transcript.agent} session {transcript.session_id}, {transcript.started_at:%Y-%m-%d}"
    )
    entry.text, entry.files = "\n".join([heading, *diary.lines()]), list(diary.files)
    storage.sign(storage.normalise(entry), author)
    if entry.text == before or storage.twin_of(entry):
        return
    if entry.pk:
        storage.update(author, entry, "edited")
    else:
        storage.insert(author, [EntryWrite(entry)])
        transcript.diary = entry
        transcript.save(update_fields=["diary"])


def _line(said: str) -> str:
    return text.shorten(text.one_line(said[: LINE_BYTES * 4]), LINE_BYTES)


def _failure(one: fixes.Failure) -> str:
    said = f"`{_line(one.command.text)}`" + (f" ({one.command.error})" if one.command.error else "")
    if one.passed:
        return f"{said}; it passed {'after edits' if one.edited else 'later'}"
    return f"{said}; then `{_line(one.worked.text)}` worked" if one.worked else said
