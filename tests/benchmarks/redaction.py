"""What redaction finds of two scanners' formats, what it changes in real prompts, and its speed.

AISQUARE_BENCH_SHARED names the folder of the sets. One that is not there is skipped.
"""

import json
import os
import random
import re
import time
import tomllib
from collections import Counter
from pathlib import Path

import rstr
import yaml

from memory.core.redaction import redact

SAMPLES = 20
# These match what is public by design: the ids of clients, and keys that ship in web pages.
PUBLIC = re.compile(r"-id$|-pub-|-public-|new-relic-browser")
# These match a file's structure or anything at all, so they give no format to draw from.
FORMLESS = re.compile(r"^(?:curl-|generic-|kubernetes-|nuget-|pkcs12-|private-key$)")
NEEDS_A_NAME = "(?:=|>|:{1,3}="
SHOWN_CHARS = 8


def is_gone(secret, text):
    """No telling piece of the secret is left, apart from a prefix that names its kind."""
    left, body = redact(text), secret[len(secret) // 3 :]
    starts = range(max(len(body) - SHOWN_CHARS, 0) + 1)
    return not any(body[start : start + SHOWN_CHARS] in left for start in starts)


def from_go(pattern):
    """Python takes no flag in the middle of a pattern, and spells two things differently."""
    pattern = pattern.replace("[[:alnum:]]", "[A-Za-z0-9]").replace(r"\z", r"\Z")
    # In a host's name or a prefix, a bare dot is meant as a dot.
    pattern = re.sub(r"(?<=[a-z]{4})\.(?=[a-z]{3})", r"\\.", pattern)
    return re.compile(pattern.replace("(?i)", ""), re.I if "(?i)" in pattern else re.NOFLAG)


def drawn(rule):
    """Random keys of a rule's format. One that has no mark of its own stands after its name."""
    pattern, dice = from_go(rule["regex"]), random.Random(rule["id"])
    keys = rstr.Xeger(dice, star_plus_limit=300)
    name = rule["id"].replace("-", "_")
    places = ["Try § again.", "curl failed with `§`"]
    if NEEDS_A_NAME in rule["regex"] or "secret_key" in rule["regex"]:
        places = [f"{name.upper()}=§", f'{name} = "§"', f"{name}: §"]
    found = filter(None, (pattern.search(keys.xeger(pattern.pattern)) for _ in range(SAMPLES * 20)))
    for number, match in zip(range(SAMPLES), found, strict=False):
        groups = () if pattern.groupindex or "webhook" in name else match.groups()
        secret = next((group for group in groups if group and len(group) > 7), match[0])
        secret = secret.strip('"')
        shown = match[0].strip() if "url" in name else secret
        yield secret, places[number % len(places)].replace("§", shown)


def gitleaks(file):
    rules = tomllib.loads(file.read_text("utf-8"))["rules"]
    return [
        (rule["id"], secret, text)
        for rule in rules
        if not (PUBLIC.search(rule["id"]) or FORMLESS.search(rule["id"]))
        for secret, text in drawn(rule)
    ]


def nosey_parker(folder, half):
    """The examples in its rules, many of which were found in public code."""
    cases = []
    for file in sorted(folder.glob("*.yml"))[half::2]:
        for rule in yaml.safe_load(file.read_text("utf-8"))["rules"]:
            if "secret" in rule.get("categories", []) and "hashed" not in rule["categories"]:
                cases += [(rule["name"], *case) for case in _examples(rule)]
    return cases


def _examples(rule):
    flags, source = re.match(r"(?s)\s*((?:\(\?[a-z]+\)\s*)*)(.*)", rule["pattern"]).groups()
    try:
        pattern = re.compile("".join(flags.split()) + source)
    except re.error:
        return
    for text in rule.get("examples", []):
        if found := pattern.search(text):
            yield next(filter(None, reversed(found.groups())), found[0]), text


def report_found(cases):
    missed = Counter(name for name, secret, text in cases if not is_gone(secret, text))
    names, found = {name for name, _, _ in cases}, len(cases) - missed.total()
    print(f"  {found:,} of {len(cases):,} keys are removed ({found / len(cases):.1%})")
    print(f"  {len(names) - len(missed)} of {len(names)} formats without a miss")
    print(f"  missed: {', '.join(f'{name} {times}' for name, times in missed.most_common())}")


def report_halves(folder):
    for half, name in enumerate(("tuning", "set aside")):
        print(f" {name}")
        report_found(nosey_parker(folder, half))


def report_changed(file):
    prompts = [json.loads(line)["text"] for line in file.read_text("utf-8").splitlines()]
    changed = sum(redact(prompt) != prompt for prompt in prompts)
    print(f"  {changed} of {len(prompts):,} prompts are changed")
    print(f"  {min(_seconds(prompts) for _ in range(9)) / len(prompts) * 1e6:.0f} µs for a prompt")


def _seconds(prompts):
    began = time.process_time()
    for prompt in prompts:
        redact(prompt)
    return time.process_time() - began


def main():
    shared = os.environ.get("AISQUARE_BENCH_SHARED")
    sets = {
        "gitleaks/gitleaks.toml": lambda path: report_found(gitleaks(path)),
        "noseyparker": report_halves,
        "real-sessions/prompts.jsonl": report_changed,
    }
    for name, measure in sets.items():
        print(name)
        if shared and (path := Path(shared, name)).exists():
            measure(path)
        else:
            print("  skipped: it is not in the folder that AISQUARE_BENCH_SHARED names")
