"""Why prompts brought up the entries that they did."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from aisquare_site.briefing import picks, sent_words
from bus.models.sessions import short_session
from memory.core import ids, text
from memory.models import Injection, Prompt
from memory.search import passages, terms
from memory.search.scoring import Corpus, Question

PROMPTS_SHOWN = 20


@dataclass
class Picked:
    """The prompt is empty if it was not captured, or has been purged."""

    injection: Injection
    prompt: str
    items: list[dict[str, Any]]

    def shared_words(self, item: dict[str, Any]) -> list[str]:
        words = list(dict.fromkeys(w for part in passages.of(self.prompt) for w in part.words))
        if not words or item["text"] is None:
            return []
        held = terms.words(item["text"])
        return list(Question(words, Corpus(0, 0, dict.fromkeys(words, 0))).match(held).words)

    def as_json(self) -> dict[str, Any]:
        items = [item | {"words": self.shared_words(item)} for item in self.items]
        return self.injection.as_json() | {"items": items}


def picks_among(injections: QuerySet[Injection]) -> list[Picked]:
    """Of the latest prompts that brought something up, oldest first."""
    latest = list(injections.filter(trigger=picks.TRIGGER).order_by("-pk")[:PROMPTS_SHOWN])
    items = [item for injection in latest for item in injection.items]
    asked = Prompt.objects.filter(uid__in=[item["prompt_id"] for item in items])
    prompts = dict(asked.values_list("uid", "text"))
    return [
        Picked(one, prompts.get(one.items[0]["prompt_id"], ""), sent_words.items_of(one))
        for one in latest[::-1]
    ]


def lines(picked: list[Picked]) -> Iterator[str]:
    for one in picked:
        sent = one.injection
        prompt = f'the prompt "{_start(one.prompt)}"' if one.prompt else "a prompt"
        yield (
            f"\nFor {prompt}, session {short_session(sent.session_id)} was sent "
            f"{sent.size:,} of at most {sent.budget:,} bytes, {text.ago(sent.created_at)}."
        )
        for item in one.items:
            start, words = sent_words.label(item), one.shared_words(item)
            yield f"  {ids.short(item['id'])}  {start}{' (shortened)' * item['shortened']}"
            yield f"      {item['why']}" + (f"; both say {', '.join(words)}" if words else "")
        for part in sent.left_out:
            yield f"  Stayed out: {part['count']:,}, {part['why']}"


def _start(stored: str) -> str:
    return text.shorten(text.one_line(stored[:300]), 70)
