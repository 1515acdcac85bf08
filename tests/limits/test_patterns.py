"""No regular expression takes more than linear time, including those yet to be written."""

import re
from functools import partial

import pytest

from aisquare_site.agents.adapters.editors import jsontext
from memory.core.redaction import named, personal, shapes, spans, vendors
from memory.rules import globs
from snapshots.files import ignorefiles
from snapshots.staleness import comments, definitions
from tests.limits import caps, patterns, pumping
from tests.limits.patterns import Use

# These are reached under another name, where the source does not show that they are only matched.
ONLY_MATCHED = {jsontext._SPACE_AND_COMMENTS}
REDACTION = [
    *(vendors._vendor_pattern(prefix, rest) for prefix, (_, rest) in vendors._PREFIXES.items()),
    *(shape[2] for known in shapes.SHAPES.values() for shape in known),
    *(shape[2] for shape in (*shapes.ADDRESSES, *vendors._OTHERS, *personal.SHAPES)),
    *(shapes.PRIVATE_KEY, named._PROSE, vendors._AWS_SECRET),
]
# Each function that compiles its argument, and the patterns of it that no constant shows.
BUILT = {
    "memory.core.redaction.spans.compiled": [
        (spans.compiled(source), "search") for source in REDACTION
    ],
    "memory.core.redaction.spans.matches": [],
    "memory.core.redaction.named._named_values": [
        (spans.compiled(source), "match") for _, source in (*named._ASSIGNMENTS, *named._PAIRINGS)
    ],
    "memory.core.redaction.named._starts_of_names": [
        (spans.compiled("key" + named._END_OF_A_NAME), "search")
    ],
    "memory.transcripts.analysis.corrections._pattern": [],
    "memory.rules.globs._compiled": [
        (globs._compiled(glob), "match") for glob in ("*a*a*a*a*b", "**?**?**b", "* * * x *")
    ],
    "snapshots.staleness.definitions._rest_of_assignment": [
        (definitions._rest_of_assignment(4), "match")
    ],
    "snapshots.staleness.comments.without": [
        (re.compile(syntax), "search") for syntax in dict.fromkeys(comments._SYNTAX.values())
    ],
    # An extension's own pattern, on the name of a command. Its client runs it on every command.
    "aisquare_site.agents.adapters.clients.gemini_policy._covers_command": [],
    # One escaped word.
    "snapshots.staleness.files.has_word": [],
    "snapshots.files.ignorefiles._without_backtracking": [
        (ignorefiles._patterns(line)[0].regex, "search")
        for line in ("*a*a*a*a*b", "**/a/**/a*/**/a/**/b", "a***b/")
    ],
    # A choice of escaped words.
    "snapshots.ranking.relevance.__init__": [],
}


def slow_text(use):
    """The recipe for a text on which the pattern is not linear, if there is one."""
    is_matched = use.pattern in ONLY_MATCHED
    work = getattr(use.pattern, "match" if is_matched else use.method.replace("search", "findall"))

    def text_of(recipe, size):
        text = pumping.pumped(recipe, size)
        return text if isinstance(use.pattern.pattern, str) else text.encode("latin-1", "replace")

    costs = {}
    for recipe in pumping.recipes(use.pattern):
        costs[recipe] = caps.cost(work, text_of(recipe, 1_000), cap=0.5)
        if costs[recipe] > 0.5:
            return recipe
    hardest = sorted(costs, key=costs.get)[-3:]
    return next((one for one in hardest if caps.outgrows(work, partial(text_of, one), 2_000)), None)


@pytest.mark.slow
def test_no_pattern_takes_more_than_linear_time():
    uses, builders = patterns.collect()
    assert builders == set(BUILT), "Give examples of each pattern that is built at run time."
    uses += [Use(where, *one) for where, examples in BUILT.items() for one in examples]
    assert len(uses) > 400
    slow = [
        f"{use.where}: {use.pattern.pattern!r} on {recipe}"
        for use in uses
        if (recipe := slow_text(use))
    ]
    assert not slow, "\n".join(slow)


@pytest.mark.parametrize(
    ("source", "method", "is_slow"),
    [
        (r"(?:a+)+b", "match", True),
        (r"\s+$", "search", True),
        (r"<!--.*?-->", "search", True),
        (r"x\d+-?\d+", "fullmatch", True),
        (r"\s+$", "match", False),
        (r"(?<!\s)\s++$", "search", False),
    ],
)
@pytest.mark.slow
def test_the_guard_tells_slow_patterns_from_quick_ones(source, method, is_slow):
    assert bool(slow_text(Use("", re.compile(source), method))) == is_slow
