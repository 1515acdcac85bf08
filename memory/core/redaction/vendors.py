"""Finds keys that their issuer marks with a prefix."""

import re
from collections.abc import Collection, Iterator
from functools import partial

from memory.core.redaction.spans import Finder, Shape, compiled, matches
from memory.core.redaction.values import is_random

_UNLISTED = (
    r"(?<![\w/+.-])(?!sha\d)[a-z][a-z\d]{1,11}+(?:[_-][a-z\d]{1,8}+){0,2}[_-]"
    r"(?P<body>[A-Za-z0-9]{32,}+)(?![\w/+=-])"
)
# Kind, prefixes, and what follows a prefix.
_VENDORS = (
    ("anthropic-key", "sk-ant-", r"[\w-]{16,}"),
    ("openai-key", "sk-proj- sk-svcacct- sk-admin- sk-None-", r"[\w-]{20,}"),
    ("openrouter-key", "sk-or-v1-", r"\w{20,}"),
    ("api-key", "sk-", r"(?:[a-z]{2,8}-)?(?:\w{20,}[\w-]*|[0-9a-f]{8}-[0-9a-f-]{27})"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}"),
    (
        "gitlab-token",
        "glpat- gldt- glrt- glptt- glcbt- glft- glffct- glimt- glagent- gloas- glsoat- GR1348941",
        r"[\w-]{20,}(?:\.\w+){0,2}",
    ),
    ("aws-key-id", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("aws-key-id", "A3T", r"[A-Z0-9]{17}(?![A-Za-z0-9])"),
    ("google-key", "AIza GOCSPX- ya29. 1//0", r"(?:[a-z]\.)?[\w-]{24,}"),
    (
        "slack-token",
        "xoxb- xoxp- xoxa- xoxc- xoxe- xoxo- xoxr- xoxs- xapp-",
        r"(?:\d[\w-]{9,}|[A-Za-z0-9]{12,})",
    ),
    (
        "stripe-key",
        "sk_live_ sk_test_ rk_live_ rk_test_ sk_prod_ rk_prod_ whsec_",
        r"[A-Za-z0-9]{10,}",
    ),
    ("npm-token", "npm_", r"[A-Za-z0-9]{30,}"),
    ("pypi-token", "pypi-Ag", r"[\w-]{30,}"),
    ("huggingface-token", "hf_ api_org_", r"[A-Za-z0-9]{30,}"),
    ("sendgrid-key", "SG.", r"[\w-]{16,64}+\.[\w-]{16,}"),
    ("twilio-key", "SK AC", r"[0-9a-fA-F]{32}(?![A-Za-z0-9])"),
    ("jwt", "eyJ", r"(?<![_-]eyJ)[\w-]{8,4096}+\.[\w-]{2,}+(?:\.[\w-]++)*+"),
    ("aisquare-token", "asq_", r"[\w-]{32,}"),
    ("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", r"\w{32,}"),
    ("shopify-token", "shpat_ shpss_ shpca_ shppa_", r"\w{32,}"),
    ("docker-token", "dckr_pat_", r"[\w-]{20,}"),
    ("vault-token", "hvs. hvb.", r"[\w-]{24,}"),
    ("age-key", "AGE-SECRET-KEY-1", r"\w{40,}"),
    ("api-key", "gsk_ xai- pplx- r8_ lin_api_ sbp_ ntn_ dapi figd_", r"[A-Za-z0-9]{30,}[\w-]*"),
    ("api-key", "sb_secret_ glsa_ lsv2_ tskey- PMAK- NRAK- NRAA- NRII- NRIQ-", r"[\w-]{24,}"),
    ("token", "ATATT3 sntrys_ sntryu_ glc_", r"[\w+/=-]{32,}"),
    ("aws-key", "ABSK bedrock-api-key-", r"[\w+/=]{28,}"),
    ("1password-key", "A3-", r"[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}"),
    ("jwt", "ZXlKaGJHY2lPaU ZXlKMGVYQWlPaU", r"[\w+/=-]{40,}"),
    ("token", "ops_eyJ eyJrIjoi fm1a_ fm1r_ fm2_", r"[\w+/=-]{60,}"),
    ("token", "AKCp cmVmd EZAK EZTK EAAM EAAC CLOJARS_ rdme_ rubygems_", r"[A-Za-z0-9]{48,}"),
    (
        "token",
        "p8e- ico- pnu_ pul- dp.pt. dp.st. dp.ct. dp.sa. dp.scim. dp.audit. squ_ sqp_ sqa_",
        r"(?:[a-z]{1,16}\.)?[A-Za-z0-9]{32,}",
    ),
    ("token", "fo1_ fio-u- tk-us- HRKU- sha256~ xkeysib- sgp_ s-s4t2 dnkey-", r"[\w=-]{40,}"),
    ("token", "duffel_live_ duffel_test_ shippo_live_ shippo_test_", r"[\w=-]{40,}"),
    ("token", "pscale_tkn_ pscale_oauth_ pscale_pw_ dt0c01. tfp_", r"[\w=.-]{31,}[\w=-]"),
    ("token", "sm_aat_ sm_pat_ sm_sat_ LTAI", r"[A-Za-z0-9]{16,}"),
    ("token", "sq0atp- sq0csp- EAAA", r"[\w-]{22,60}+(?![\w+/=-])"),
    ("token", "FLWSECK- FLWSECK_TEST-", r"[a-hA-H0-9]{12,}(?:-X)?"),
    ("api-key", "key-", r"[0-9a-f]{32}(?![\w-])"),
    ("api-key", "oy2", r"[a-z0-9]{43}(?![\w-])"),
    ("api-key", "4b1d", r"(?=[a-z0-9]{0,37}[A-Z])[A-Za-z0-9]{38}(?![\w+/=-])"),
    ("token", "00D", r"[A-Za-z0-9]{12}![\w.]{80,}"),
    ("token", "API-", r"[A-Z0-9]{26,}"),
    ("token", "v1.0-", r"[0-9a-f]{24}-[0-9a-f]{146}"),
    ("token", "pat. sat.", r"[\w-]{22}\.\w{24}\.\w{20}"),
    ("token", "pat", r"[A-Za-z0-9]{14}\.[0-9a-f]{64}"),
)
_PREFIXES = {prefix: (kind, rest) for kind, names, rest in _VENDORS for prefix in names.split()}


def _is_unlisted_key(body: str) -> bool:
    """Return whether the text is random and in mixed case, unlike ids and hashes.

    An id may still have a letter or two in the other case, as in a link to a line.
    """
    return is_random(body) and min(sum(map(str.isupper, body)), sum(map(str.islower, body))) > 2


_AWS_SECRET = r"(?<![\w/+.-])[A-Za-z0-9/+]{40}(?![\w/+=-])"
# Keys whose mark is not at their start, and those of any issuer that follows the custom of a short
# prefix before a long random body.
_OTHERS: tuple[Shape, ...] = (
    ("azure-key", "Q~", r"(?<![\w~.-])[\w~.]{3}\dQ~[\w~.-]{31,34}(?![\w~-])", bool),
    ("token", ".atlasv1.", r"\b[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}", bool),
    ("telegram-token", "AA", r"(?<!\d)\d{8,10}:AA[\w-]{30,}", bool),
    ("cookie", "_session=", r"_session=(?P<secret>[\w%-]{26,}+)", is_random),
    ("token", "AZDO", r"\b[A-Za-z0-9]{75,76}AZDO[A-Za-z0-9]{4,5}\b", bool),
    ("api-key", "NRAL", r"\b[a-z0-9]{36}NRAL\b", bool),
    ("token", "_mmk", r"\b[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk\b", bool),
    ("api-key", "-us", r"\b[0-9a-f]{32}-us\d\d?\b", bool),
    ("api-key", "", _UNLISTED, _is_unlisted_key),
)
_KEY_MASK = bytes(ord("x" if chr(n).isalnum() or chr(n) in "_-./+=~!" else " ") for n in range(256))
# Hashes, UUIDs, dates and versions have only these.
_IN_IDS = "0123456789abcdef-./TZ"
_LOWER_AND_SIGNS = b"abcdefghijklmnopqrstuvwxyz_-./+=~!"
# Prefixes by their last character, so that most are never looked for.
_BY_ENDING = {
    end: [prefix for prefix in _PREFIXES if prefix.endswith(end)]
    for end in dict.fromkeys(prefix[-1] for prefix in _PREFIXES)
}


def finders(runs: Collection[str], lower: str) -> Iterator[Finder]:
    """Yield the searches worth running. `runs` are the text's `long_words`."""
    if not (runs := [run for run in runs if run.strip(_IN_IDS)]):
        return
    has = " ".join(runs).__contains__
    found = {prefix for end in filter(has, _BY_ENDING) for prefix in filter(has, _BY_ENDING[end])}
    for prefix in filter(found.__contains__, _PREFIXES) if found else ():
        kind, rest = _PREFIXES[prefix]
        yield partial(matches, kind, _vendor_pattern(prefix, rest), _is_key_body)
    if longest := [run for run in runs if len(run) >= 32]:
        for kind, cue, pattern, check in _OTHERS:
            if has(cue) if cue else _has_long_body(longest):
                yield partial(matches, kind, pattern, check, cue=cue.lower())
        if "aws" in lower:
            yield partial(matches, "aws-secret-key", _AWS_SECRET, _is_unlisted_key)


def _has_long_body(runs: list[str]) -> bool:
    bodies = (run.rstrip(".!").replace("-", "_").rpartition("_")[2] for run in runs)
    return any(len(body) >= 32 and body.isalnum() and not body.islower() for body in bodies)


def long_words(text: str, data: bytes) -> dict[int, str]:
    """Return the runs of characters that could hold a key, by their offset.

    `data` is the text with one byte for each character, in which a mask finds them quickly.
    """
    find = (data.translate(_KEY_MASK) + b" ").find
    runs, end = {}, 0
    while (start := find(b"xxxxxxxxxxxxxx", end)) >= 0:
        end = find(b" ", start)
        run = data[start:end]
        # Paths and names in code, most of the long words, have no digit and few capitals.
        marks = run.translate(None, _LOWER_AND_SIGNS)
        is_wordy = (not marks or marks.isalpha()) and len(marks) * 5 < len(run)
        if not is_wordy or (len(run) > 30 and run[-30:].isalpha()):
            runs[start] = text[start:end]
    return runs


def _vendor_pattern(prefix: str, rest: str) -> str:
    # The prefix leads, which lets the engine skip ahead. It may follow \n, %20 or a colour code.
    start = re.escape(prefix)
    behind = rf"(?<![A-Za-z0-9]{start})|(?<=\\[nrt]{start})|(?<=%[0-9A-F]{{2}}{start})"
    return rf"{start}(?:{behind}|(?<=[\[;]\dm{start})|(?<=[\[;]\d\dm{start}))(?P<body>{rest})"


def _is_key_body(body: str) -> bool:
    is_words = compiled(r"[a-z]{1,15}(?:[_-][a-z]{1,15})+|[A-Z]{1,15}(?:_[A-Z]{1,15})+").fullmatch
    return not is_words(body) and bool(body.strip("xX_-"))
