"""Computes a rule's confidence and maturity from its feedback, with no database or clock."""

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
    """A rule's tally of feedback and its confidence, at one moment."""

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
        """Return whether a learned rule should be a warning, or a person's rule be reviewed."""
        start = 0 if self.learned else PERSONS_WORD
        return self.harmful >= SESSIONS_TO_WARN and self.confidence < start

    @property
    def is_in_doubt(self) -> bool:
        return self.learned and self.harmful > 0 and self.confidence <= 0


def judge(reports: Iterable[SessionFeedback], now: datetime, *, learned: bool = True) -> Rating:
    """Rate a rule by its feedback. Each session's latest counts, and in a tie the harmful one."""
    ordered = sorted(reports, key=lambda report: (report.when, not report.helpful))
    counted = {report.session: report for report in ordered}.values()
    helpful = sum(report.helpful for report in counted)
    if not learned:
        return undecayed(helpful, len(counted) - helpful)
    weights = ((1 if r.helpful else -HARM_WEIGHT) * decay(now - r.when) for r in counted)
    return Rating(helpful, len(counted) - helpful, math.fsum(weights), learned=True)


def undecayed(helpful: int, harmful: int) -> Rating:
    """Return the rating of a person's rule, whose feedback does not lose weight with age."""
    return Rating(helpful, harmful, PERSONS_WORD + helpful - HARM_WEIGHT * harmful, learned=False)


def trust(rating: Rating) -> float:
    """Return 1 for a person's rule. A learned rule or warning starts at a half, and nears 1."""
    weight = abs(rating.confidence)
    return 0.5 + 0.5 * weight / (weight + CONFIDENCE_TO_PROVE) if rating.learned else 1


def decay(age: timedelta) -> float:
    """Return the share of its weight that feedback keeps at this age. It is never above 1."""
    return math.exp2(-max(age / HALF_LIFE, 0))


def rank(confidence: float, now: datetime) -> float:
    """Return a number that orders rules by the size of their confidence, whenever each was rated.

    All confidences halve at one pace, so this number needs no refreshing as time passes.
    """
    return math.log2(abs(confidence) or math.ulp(0)) + now.timestamp() / HALF_LIFE.total_seconds()
