"""From a rule's evidence to its standing. Pure: no store, and no clock but the one given."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

HALF_LIFE = timedelta(days=90)
HARM_WEIGHT = 4
SESSIONS_TO_ESTABLISH = 2
SESSIONS_TO_PROVE = 5
CONFIDENCE_TO_PROVE = 3
SESSIONS_TO_WARN = 3
# What a person's rule starts with: as much as a learned one needs to be promoted.
PERSONS_WORD = SESSIONS_TO_ESTABLISH


class Maturity(StrEnum):
    CANDIDATE = "candidate"
    ESTABLISHED = "established"
    PROVEN = "proven"


@dataclass(frozen=True)
class SessionFeedback:
    """What one session said of a rule."""

    session: str
    helpful: bool
    when: datetime


@dataclass(frozen=True)
class Rating:
    helpful: int
    harmful: int
    confidence: float
    learned: bool

    @property
    def maturity(self) -> Maturity:
        if self.helpful >= SESSIONS_TO_PROVE and self.confidence >= CONFIDENCE_TO_PROVE:
            return Maturity.PROVEN
        if not self.learned or (self.helpful >= SESSIONS_TO_ESTABLISH and self.confidence > 0):
            return Maturity.ESTABLISHED
        return Maturity.CANDIDATE

    @property
    def does_harm(self) -> bool:
        """Whether a learned rule is a warning, or a person's rule is due for review."""
        start = 0 if self.learned else PERSONS_WORD
        return self.harmful >= SESSIONS_TO_WARN and self.confidence < start

    @property
    def is_in_doubt(self) -> bool:
        return self.learned and self.harmful > 0 and self.confidence <= 0

    def as_json(self) -> dict[str, object]:
        return {
            "learned": self.learned,
            "maturity": self.maturity.value,
            "confidence": round(self.confidence, 3),
            "helpful": self.helpful,
            "harmful": self.harmful,
        }


def judge(reports: Iterable[SessionFeedback], now: datetime, *, learned: bool = True) -> Rating:
    """Each session counts once, with its last word. At the same moment, harm is the last word."""
    ordered = sorted(reports, key=lambda report: (report.when, not report.helpful))
    counted = {report.session: report for report in ordered}.values()
    helpful = sum(report.helpful for report in counted)
    if not learned:
        return undecayed(helpful, len(counted) - helpful)
    weights = ((1 if r.helpful else -HARM_WEIGHT) * decay(now - r.when) for r in counted)
    return Rating(helpful, len(counted) - helpful, math.fsum(weights), learned=True)


def undecayed(helpful: int, harmful: int) -> Rating:
    """The standing of a person's rule."""
    return Rating(helpful, harmful, PERSONS_WORD + helpful - HARM_WEIGHT * harmful, learned=False)


def trust(standing: Rating) -> float:
    """1 for a person's rule. A learned rule or warning starts at a half, and nears 1."""
    weight = abs(standing.confidence)
    return 0.5 + 0.5 * weight / (weight + CONFIDENCE_TO_PROVE) if standing.learned else 1


def decay(age: timedelta) -> float:
    """The share of its weight that a report keeps. A clock that is ahead earns nothing."""
    return math.exp2(-max(age / HALF_LIFE, 0))


def rank(confidence: float, now: datetime) -> float:
    """Orders rules by the size of their confidence, whenever each was judged.

    All confidences halve at one pace, so this number needs no refreshing as time passes.
    """
    return math.log2(abs(confidence) or math.ulp(0)) + now.timestamp() / HALF_LIFE.total_seconds()
