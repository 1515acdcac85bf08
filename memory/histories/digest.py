"""Chooses the sentences that best stand for many entries, without a language model."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Sequence

from memory.core import text
from memory.search import terms

LINE_BYTES = 160
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！？])|\n")
# A shorter start, such as "E.g." or a heading, says too little by itself.
SHORTEST_SENTENCE = 25


def lead(words: str) -> str:
    """Return a text's first sentence, shortened to one line."""
    start = words[: LINE_BYTES * 2]
    end = _SENTENCE_END.search(start, SHORTEST_SENTENCE)
    return text.shorten(text.one_line(start[: end.start()] if end else start), LINE_BYTES)


def choose(texts: Sequence[str], max_bytes: int) -> list[str]:
    """Return opening sentences that fit in `max_bytes`, the most informative first.

    Each adds the most words that no earlier one had. A word weighs more the more texts hold it.
    Among equals, the earlier in `texts` wins.
    """
    lines = list(dict.fromkeys(map(lead, texts)))
    held = [{w for w in terms.words(line) if not w.isdigit()} - terms.STOP_WORDS for line in lines]
    counts = Counter(word for words in held for word in words)

    def gain(number: int) -> float:
        weights = (math.log1p(counts[word]) for word in held[number])
        return math.fsum(weights) / math.sqrt(len(held[number]) or 1)

    waiting, chosen = sorted((-gain(number), number) for number in range(len(lines))), []
    while waiting:
        known, number = heapq.heappop(waiting)
        # A line's gain can only fall. If it has not fallen, the line is still the best.
        if (now := -gain(number)) != known:
            heapq.heappush(waiting, (now, number))
        elif (size := text.size(lines[number]) + len("- \n")) <= max_bytes:
            chosen.append(lines[number])
            max_bytes -= size
            counts.subtract({word: counts[word] for word in held[number]})
    return chosen
