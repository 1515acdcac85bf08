"""Keys that their issuer marks with a prefix."""

import re
from collections.abc import Iterator
from functools import partial

from memory.core.redaction.spans import Finder, compiled, matches

# Kind, prefixes, and what follows a prefix.
_VENDORS = (
    ("anthropic-key", "sk-ant-", r"[\w-]{16,}"),
    ("openai-key", "sk-proj- sk-svcacct- sk-admin- sk-None-", r"[\w-]{20,}"),
    ("openrouter-key", "sk-or-v1-", r"\w{20,}"),
    ("api-key", "sk-", r"(?:[a-z]{2,8}-)?(?:\w{20,}[\w-]*|[0-9a-f]{8}-[0-9a-f-]{27})"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}"),
    ("gitlab-token", "glpat- gldt- glrt- glptt- glcbt-", r"[\w-]{20,}(?:\.\w+\.\w+)?"),
    ("aws-key-id", "AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("google-key", "AIza GOCSPX- ya29. 1//0", r"(?:[a-z]\.)?[\w-]{24,}"),
    ("slack-token", "xoxb- xoxp- xoxa- xoxc- xoxe- xoxr- xoxs- xapp-", r"\d[\w-]{9,}"),
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{16,}"),
    ("npm-token", "npm_", r"[A-Za-z0-9]{30,}"),
    ("pypi-token", "pypi-Ag", r"[\w-]{30,}"),
    ("huggingface-token", "hf_", r"[A-Za-z0-9]{30,}"),
    ("sendgrid-key", "SG.", r"[\w-]{16,64}+\.[\w-]{16,}"),
    ("twilio-key", "SK AC", r"[0-9a-f]{32}(?![A-Za-z0-9])"),
    ("jwt", "eyJ", r"(?<![_-]eyJ)[\w-]{8,4096}+\.[\w-]{2,}+(?:\.[\w-]++)*+"),
    ("aisquare-token", "asq_", r"[\w-]{32,}"),
    ("digitalocean-token", "dop_v1_ doo_v1_", r"\w{32,}"),
    ("shopify-token", "shpat_ shpss_ shpca_", r"\w{32,}"),
    ("docker-token", "dckr_pat_", r"[\w-]{20,}"),
    ("vault-token", "hvs. hvb.", r"[\w-]{24,}"),
    ("age-key", "AGE-SECRET-KEY-1", r"\w{40,}"),
    ("api-key", "gsk_ xai- pplx- r8_ lin_api_ sbp_ ntn_ dapi figd_", r"[A-Za-z0-9]{30,}[\w-]*"),
    ("api-key", "sb_secret_ glsa_ lsv2_ tskey- PMAK- NRAK-", r"[\w-]{24,}"),
    ("token", "ATATT3 sntrys_ sntryu_ glc_", r"[\w+/=-]{40,}"),
)
_PREFIXES = [(prefix, kind, rest) for kind, names, rest in _VENDORS for prefix in names.split()]
_KEY_MASK = bytes(ord("x" if chr(n).isalnum() or chr(n) in "_-./+=" else " ") for n in range(256))


def finders(text: str, words: list[str]) -> Iterator[Finder]:
    # Every vendor's key is a long word, which most prompts do not have.
    if max(map(len, words), default=0) >= 15:
        long_words = _long_words(text)
        for prefix, kind, rest in _PREFIXES:
            if prefix in long_words:
                yield partial(matches, kind, _vendor_pattern(prefix, rest), _is_key_body)


def _long_words(text: str) -> str:
    """The runs of characters that could hold a vendor's key, found quickly through a mask."""
    mask = text.encode("ascii", "replace").translate(_KEY_MASK) + b" "
    runs, end = [], 0
    while (start := mask.find(b"x" * 14, end)) >= 0:
        end = mask.find(b" ", start)
        runs.append(text[start:end])
    return " ".join(runs)


def _vendor_pattern(prefix: str, rest: str) -> str:
    # The prefix leads, which lets the engine skip ahead. It may follow \n, %20 or a colour code.
    start = re.escape(prefix)
    behind = rf"(?<![A-Za-z0-9]{start})|(?<=\\[nrt]{start})|(?<=%[0-9A-F]{{2}}{start})"
    return rf"{start}(?:{behind}|(?<=[\[;]\dm{start})|(?<=[\[;]\d\dm{start}))(?P<body>{rest})"


def _is_key_body(body: str) -> bool:
    is_words = compiled(r"[a-z]{1,15}(?:[_-][a-z]{1,15})+|[A-Z]{1,15}(?:_[A-Z]{1,15})+").fullmatch
    return not is_words(body) and bool(body.strip("xX_-"))
