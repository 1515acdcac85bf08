"""Explains, for `aisquare why`, which entries each prompt brought up and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from aisquare_site.agents.briefing import prompt_recall, sent_items
from bus.models.sessions import short_session
from memory import serializers
from memory.core import ids, text
from memory.models import Injection, Prompt
from memory.search import passages, terms
from memory.search.bm25 import Corpus, Scorer

PROMPTS_SHOWN = 20


@dataclass
class PromptRecall:
    """The entries sent for one prompt. `prompt` is empty if it was not captured or was purged."""

    injection: Injection
    prompt: str
    items: list[dict[str, Any]]

    def shared_words(self, item: dict[str, Any]) -> list[str]:
        words = list(dict.fromkeys(w for part in passages.of(self.prompt) for w in part.words))
        if not words or item["text"] is None:
            return []
        held = terms.words(item["text"])
        return list(Scorer(words, Corpus(0, 0, dict.fromkeys(words, 0))).match(held).words)

    def as_json(self) -> dict[str, Any]:
        items = [item | {"words": self.shared_words(item)} for item in self.items]
        return serializers.injection(self.injection) | {"items": items}


def picks_among(injections: QuerySet[Injection]) -> list[PromptRecall]:
    """Return the latest prompts that brought up entries, oldest first."""
    latest = list(injections.filter(trigger=prompt_recall.TRIGGER).order_by("-pk")[:PROMPTS_SHOWN])
    items = [item for injection in latest for item in injection.items]
    asked = Prompt.objects.filter(uid__in=[item["prompt_id"] for item in items])
    prompts = dict(asked.values_list("uid", "text"))
    return [
        PromptRecall(one, prompts.get(one.items[0]["prompt_id"], ""), sent_items.items_of(one))
        for one in latest[::-1]
    ]


def lines(picked: list[PromptRecall]) -> Iterator[str]:
    for one in picked:
        sent = one.injection
        prompt = f'the prompt "{_start(one.prompt)}"' if one.prompt else "a prompt"
        yield (
            f"\nFor {prompt}, session {short_session(sent.session_id)} was sent "
            f"{sent.size:,} of at most {sent.budget:,} bytes, {text.ago(sent.created_at)}."
        )
        for item in one.items:
            start, words = sent_items.label(item), one.shared_words(item)
            cut = " (shortened)" if item["shortened"] else ""
            yield f"  {ids.short(item['id'])}  {start}{cut}"
            yield f"      {item['why']}" + (f"; both say {', '.join(words)}" if words else "")
        for part in sent.left_out:
            yield f"  Stayed out: {part['count']:,}, {part['why']}"


def _start(stored: str) -> str:
    return text.shorten(text.one_line(stored[:300]), 70)
