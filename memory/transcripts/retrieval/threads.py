"""Picks out where a session's work stands, for a hand-off: its goal, plan, failures and files."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from memory.transcripts.models import Turn, TurnKind
from memory.transcripts.retrieval import exchanges
from memory.transcripts.retrieval.exchanges import SUBSTANTIAL_CHARS, PromptExchange

WORK = (TurnKind.EDIT, TurnKind.PLAN, TurnKind.TODO, TurnKind.COMMIT)
# A session with no edit, plan or list counts as work once it has this many exchanges.
MIN_EXCHANGES = 3
# Failures are of the last exchanges, and a to-do list lapses after so many more with edits.
RECENT = 3
# A first prompt that is longer states a task of its own.
CONTINUATION_CHARS = 100
# Their failure only means that nothing was found.
PROBES = ("grep", "rg", "ls", "cat", "find", "which", "test", "[", "diff", "head", "tail", "stat")

_DECIDING = re.compile(
    r"\b(?:(?:i|we)(?:'ve| have)? (?:decided|chose|opted|settled on|went with)|decision:|settled:"
    r"|(?:let's|we'll|i'll|we will|i will|i'm|we're) go(?:ing)? with|decided to"
    r"|(?:let's|we'll|i'll) use [^.\n]{1,80} (?:instead of|rather than|because))",
    re.IGNORECASE,
)
_DECIDING_CUES = ("deci", "chose", "opted", "settled", " with", "'ll use", "'s use")
_CONTINUING = re.compile(
    r"\b(?:contin[uú]\w{0,5}|resume|carry on|go on|keep going|pick (?:\w{1,4} )?up|left off"
    r"|take over|finish|remaining|the rest|weiter\w{0,6}|fortsetzen|sigue|reprends|verder"
    r"|продолж\w{1,4})\b|继续|接着|続[きけ]|계속",
    re.IGNORECASE,
)
_DEAD_END = re.compile(
    r"\btried\b.{1,200}?\b(?:but|failed)\b|\b(?:did not|didn't|does not|doesn't|won't) work\b"
)
_TESTING = re.compile(r"test|spec\b|\b(?:ci|tox|nox|verify|make check)\b")
_CHECKING = re.compile(r"build|compile|lint|check|\b(?:make|vet|fmt|tsc|mypy|ruff|clippy)\b")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")
_AFTER_CD = re.compile(r"^cd \S{1,500} *(?:&&|;) *")


def decisions_in(said: str) -> list[str]:
    """Return the sentences that announce a decision in so many words."""
    lower = said.lower()
    if not any(cue in lower for cue in _DECIDING_CUES):
        return []
    sentences = _SENTENCE_END.split(said.partition("```")[0])
    return [one.strip() for one in sentences if not one.endswith("?") and _DECIDING.search(one)]


def states_a_goal(said: str) -> bool:
    return len(exchanges.subject_of(said)) > (len(said.split()) < 3)


def _shows_fixed(passed: Turn, failed: Turn) -> bool:
    """Return whether one command's success shows that another's failure was mended.

    Only a test run can vouch for failed tests.
    """
    ran, broke = (one.text[:600].partition("\n")[0] for one in (passed, failed))
    return bool(_TESTING.search(ran) or (_CHECKING.search(ran) and not _TESTING.search(broke)))


@dataclass
class Thread:
    """The turns of one piece of work, which may span several sessions."""

    turns: list[Turn]

    @classmethod
    def on_branch(cls, turns: Iterable[Turn], branch: str) -> "Thread":
        """Return the part of a session that was on this branch."""
        found = list(exchanges.split(turns := list(turns)))
        ours = [number for number, one in enumerate(found) if branch and one.branch == branch]
        if not ours:
            return cls(turns)
        # A session often begins on the trunk, and makes its branch once the work is clear.
        first = next(
            (n for n in range(ours[0], 0, -1) if found[n - 1].steps_of(TurnKind.COMMIT)), 0
        )
        start = found[first - 1].last.number if first else -1
        return cls([turn for turn in turns if start < turn.number <= found[ours[-1]].last.number])

    @cached_property
    def exchanges(self) -> list[PromptExchange]:
        return list(exchanges.split(self.turns))

    @cached_property
    def goal(self) -> Turn | None:
        typed = (turn for turn in self.turns if turn.voice == TurnKind.USER)
        return next((turn for turn in typed if states_a_goal(turn.text)), None)

    @property
    def may_continue(self) -> bool:
        """Return whether it opens with so few words that its goal may be an earlier session's."""
        return self._opening is None or len(self._opening.text) <= CONTINUATION_CHARS

    def continues(self, earlier: "Thread", *, on_own_branch: bool) -> bool:
        """Return whether it takes up the earlier thread's work."""
        if self._opening is None or self._opening is not self.goal:
            return True
        said = self._opening.text
        subject = exchanges.subject_of(_CONTINUING.sub("", said))
        # "The continue button is broken" names work of its own, which the session then does.
        done = " ".join(turn.text[:300] for turn in self.turns if turn.voice != TurnKind.USER)
        has_own_work = bool(subject & exchanges.subject_of(done))
        if _CONTINUING.search(said):
            before = exchanges.subject_of(earlier.goal.text) if earlier.goal else set()
            return bool(subject & before) or not has_own_work
        same_files = set(self.files) & set(earlier.files)
        return not has_own_work and bool(same_files or (on_own_branch and self.files))

    @property
    def _opening(self) -> Turn | None:
        return next((turn for turn in self.turns if turn.voice == TurnKind.USER), None)

    @property
    def has_work(self) -> bool:
        return len(self.exchanges) >= MIN_EXCHANGES or any(t.voice in WORK for t in self.turns)

    @property
    def is_cut_off(self) -> bool:
        """Return whether it stops in the middle of a turn, as after a kill or a usage limit."""
        return bool(self.turns) and self.turns[-1].voice != TurnKind.AGENT

    @property
    def plan(self) -> Turn | None:
        return self._last(TurnKind.PLAN)

    @property
    def is_plan_begun(self) -> bool:
        return any(t.voice == TurnKind.EDIT and not os.path.isabs(t.text) for t in self._after_plan)

    @property
    def is_plan_disputed(self) -> bool:
        """Return whether the user answered the last plan with more than agreement."""
        replies = self._after_plan[:1]
        return any(t.voice == TurnKind.USER and exchanges.says_something(t.text) for t in replies)

    @property
    def _after_plan(self) -> list[Turn]:
        return self.turns[self._position(plan) + 1 :] if (plan := self.plan) else []

    @property
    def summary(self) -> Turn | None:
        return self._last(TurnKind.SUMMARY)

    @property
    def open_steps(self) -> list[str]:
        """Return the unticked steps of the last to-do list, unless much was done since."""
        edited = 0
        for exchange in reversed(self.exchanges):
            if lists := exchange.steps_of(TurnKind.TODO):
                steps = lists[-1].text.splitlines()
                return [step for step in steps if "[x]" not in step[:6]] if edited < RECENT else []
            edited += bool(exchange.files)
        return []

    @property
    def is_list_behind(self) -> bool:
        """Return whether files were changed for prompts that came after the last to-do list."""
        since = takewhile(lambda one: not one.steps_of(TurnKind.TODO), reversed(self.exchanges))
        return any(one.files for one in since)

    @property
    def remarks(self) -> list[Turn]:
        """Return what the user said after the goal, without "yes", "commit this" and the like."""
        return [
            turn
            for turn in self.turns
            if turn.voice == TurnKind.USER and turn is not self.goal
            if exchanges.says_something(turn.text)
        ]

    @property
    def answers(self) -> list[Turn]:
        """Return the agent's last message and, if that reports no work, the last one that does."""
        answered = [one for one in self.exchanges if one.answer]
        reports = [
            one
            for one in answered
            if one.last.voice == TurnKind.AGENT
            if one.files or (one.answer and len(one.answer.text) >= SUBSTANTIAL_CHARS)
        ]
        with_edits = [one for one in reports[-RECENT:] if one.files]
        chosen = [*(with_edits or reports)[-1:], *answered[-1:]]
        return [one.answer for one in {id(one): one for one in chosen}.values() if one.answer]

    @property
    def decisions(self) -> list[str]:
        """Return the decisions in the agent's messages, other than those in `answers`."""
        return list(
            dict.fromkeys(one for said in self._other_agent_messages for one in decisions_in(said))
        )

    @property
    def dead_ends(self) -> list[str]:
        """Return what the agent says it tried in vain, in messages other than `answers`."""
        said = (one for one in self._other_agent_messages if "tried" in one or "t work" in one)
        sentences = (one for text in said for one in _SENTENCE_END.split(text.partition("```")[0]))
        return list(dict.fromkeys(one.strip() for one in sentences if _DEAD_END.search(one)))

    @cached_property
    def _other_agent_messages(self) -> list[str]:
        given = set(map(id, self.answers))
        return [t.text for t in self.turns if t.voice == TurnKind.AGENT and id(t) not in given]

    @property
    def failures(self) -> list[Turn]:
        """Return the latest failed commands, unless they or, after edits, similar ones passed."""
        failed: dict[tuple[str, ...], Turn] = {}
        edited_since: set[tuple[str, ...]] = set()
        start = (
            self._position(self.exchanges[-RECENT - 1].last) if len(self.exchanges) > RECENT else 0
        )
        for turn in self.turns[start:]:
            if turn.voice == TurnKind.EDIT:
                edited_since.update(failed)
            if turn.voice != TurnKind.COMMAND or turn.failed is None:
                continue
            program = tuple(_AFTER_CD.sub("", turn.text[:600]).split()[:2])
            if not program or program[0] in PROBES:
                continue
            failed.pop(program, None)
            edited_since.discard(program)
            if turn.failed:
                failed[program] = turn
            elif program[0] != "git":
                for key in [key for key in edited_since if _shows_fixed(turn, failed[key])]:
                    del failed[key]
                    edited_since.remove(key)
        return list(failed.values())

    @property
    def commits(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.voice == TurnKind.COMMIT]

    @property
    def files(self) -> list[str]:
        """Return the files that it changed, the latest first."""
        return list(dict.fromkeys(f for one in self.exchanges[::-1] for f in one.files))

    def in_order(self, turns: list[Turn]) -> list[Turn]:
        return sorted(turns, key=self._position)

    def _position(self, turn: Turn) -> int:
        return self._positions[id(turn)]

    @cached_property
    def _positions(self) -> dict[int, int]:
        """Map each turn's `id()` to its position, since unsaved turns have no primary key."""
        return {id(turn): position for position, turn in enumerate(self.turns)}

    def _last(self, voice: TurnKind) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if turn.voice == voice), None)
