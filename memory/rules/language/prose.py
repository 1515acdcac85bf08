"""The sentences of a prompt that are its writer's own: not code, logs, quotations or a paste."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

LONGEST_SENTENCE = 600
LONGEST_LINE = 20_000

REPORTING = (
    r"\b(?:says?|said|saying|wrote|reads|states|told|tells|claims?|suggest(?:s|ed)|insists?"
    r"|recommends|according to|quot(?:e|ed|ing)|i (?:read|heard)|mention(?:s|ed))\b"
)
_FENCE = re.compile(r"```|~~~|\"\"\"|'''")
_TAG = re.compile(r"<([a-zA-Z][\w-]{0,40})(?:\s[^<>]{0,300})?>")
_BULLET = re.compile(r"(?:[-*•+]|\d{1,2}[.)])\s+(?:\[[ x]\]\s+)?")
_MACHINE = re.compile(
    r"[>$#%{}|@<\[]|//|/\*|\*/|NOTE:"
    r"|--|;;|[+-]\S|\d{2,4}[-/:]\d\d|at \S+ \(|File \"|npm (?:WARN|ERR)"
    r"|(?i:error|warn(?:ing)?|fatal|hint|help|info|debug|trace|panic|todo|fixme)\b\S{0,12}:"
    r"|(?:ERROR|WARN|INFO|DEBUG|FAIL|E {2})|\S{1,200}:\d+"
    r"|\w{0,60}(?:Error|Exception|Warning)\b(?! (?:messages|handling|codes) )"
    r"|\w{1,40}\s?=|\w{1,40}(?:\.\w{1,40}){0,4}\("
)
_SPEAKER = re.compile(r"@?([\w.]{2,20})(?: \w{2,20})?(?: \[?\d\d?:\d\d[^:]{0,5})?: ")
# A line that announces somebody else's words, or words to be worked on.
_ANNOUNCING = re.compile(
    REPORTING + r"|\b(?:pasted?|copied|forwarded|below|following|here(?:'s| is| are)|from (?:the"
    r"|their|a|our|his|her)|translate|summari[sz]e|proofread|rewrite|reword|rephrase|review|shorten"
    r"|critique|explain|check|this|these|text|draft|email|message|thread|ticket|issue|spec|docs?"
    r"|readme|guide|article|post|comments?|output|logs?|error|prompt|transcript|examples?|contents?"
    r"|requirements|constraints|criteria|behaviou?r|expected|steps|\w+\.(?:md|txt))\b"
)
_OWN_LIST = re.compile(
    r"\b(?:(?:my|ground|house|standing|new|some|few|these|general|two|three) (?:\w+ )?(?:rules"
    r"|preferences|conventions)|from now on|going forward|moving forward|in (?:the )?future"
    r"|remember|keep in mind)\b|^rules\b"
)
_WORKED_ON = re.compile(
    REPORTING + r"|\b(?:pasted?|their|translate|summari[sz]e|proofread|rewrite|review|shorten)\b"
    r"|^(?:create|write|generate|draft|put|add)\b.*(?:\.md|file|section|docs?|page|prompt)\b"
)
# The same, said after the paste.
_POINTING_BACK = re.compile(
    r"^\^|\b(?:(?:text|prompt|list|rules|guide|email|message) above|the above"
    r"|(?:that|this)(?:'s| is"
    r"| was) (?:\w+ ){0,2}(?:from (?:the|their|our|a|an)|(?:system )?prompt|what \w+ (?:said|wrote"
    r"|sent))|(?:do you agree|what do you think of (?:this|that|these))|(?:translate|proofread"
    r"|summari[sz]e|rephrase) (?:this|that|it)\W*$)|^you are an? ",
    re.MULTILINE,
)
_QUOTED = re.compile(
    r"`[^`]{1,300}`|\"[^\"]{1,600}\"|“[^“”]{1,600}”|„[^„“]{1,600}“|«[^«»]{1,600}»|「[^「」]{1,600}」"
    r"|(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w)){1,400}['’](?!\w)|(?<!\S)[\"“].*"
)
_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?…](?=\s|$)|[。！？]")
_UNFINISHED = re.compile(r"(?:,|\b(?:the|a|an|to|of|and|or|in|with|for|that|should|will|it|is))$")


@dataclass(frozen=True)
class Sentence:
    text: str
    # In lower case, with each quotation blanked by as many underscores as it has characters.
    plain: str
    # It is an item under a heading such as "From now on:".
    listed: bool = False
    # It comes after a paste whose end is not marked, and may be a part of it.
    maybe_pasted: bool = False


def sentences(prompt: str) -> Iterator[Sentence]:
    if _POINTING_BACK.search(prompt.lower()):
        return
    lines = list(_outside_blocks(prompt))
    speakers = [match[1] for line in lines if (match := _SPEAKER.match(line))]
    pasting = has_paste = maybe_pasted = listed = has_item = False
    for line in lines:
        bare = line.strip()
        if not bare:
            pasting, listed = pasting and not has_paste, listed and not has_item
            continue
        bullet = _BULLET.match(bare)
        is_machine = _MACHINE.match(bare[bullet.end() if bullet else 0 :]) or bare[-1] in "{};"
        is_set_in = not bullet and line.startswith(("    ", "\t"))
        is_dialogue = len(speakers) > len(set(speakers)) and _SPEAKER.match(bare)
        if is_machine or is_set_in or is_dialogue or pasting:
            # Prose that was pasted may go on after a blank line. A log or a block does not.
            maybe_pasted |= pasting and not (is_machine or is_set_in)
            # A program's words follow its command line, and a document's its title.
            pasting |= bare.startswith(("$ ", "---")) or _is_foreign_title(bare)
            has_paste = True
            continue
        found = list(_split(bare[bullet.end() if bullet else 0 :], listed, maybe_pasted))
        yield from found
        last = found[-1].plain if found else ""
        if last.endswith(":") or re.search(r"\b(?:pasted|below)\b", last):
            listed = bool(_OWN_LIST.search(last)) and not _WORKED_ON.search(last)
            pasting, has_paste = not listed and bool(_ANNOUNCING.search(last)), False
            has_item = False
        else:
            listed, has_item = listed and bool(bullet or not has_item), True


def _is_foreign_title(line: str) -> bool:
    return line.startswith("#") and not _OWN_LIST.search(line.lower().lstrip("# "))


def _outside_blocks(prompt: str) -> Iterator[str]:
    """Lines, with wrapped ones joined. A fenced or tagged block becomes one line of markup."""
    closing, held = "", ""
    for whole in prompt.split("\n"):
        line = whole[:LONGEST_LINE].rstrip()
        if closing:
            closing = "" if closing in line else closing
            continue
        if fence := _FENCE.search(line):
            opening, closer = fence, fence[0]
        elif (tag := _TAG.search(line)) and not line[: tag.start()].strip():
            opening, closer = tag, f"</{tag[1]}>"
        else:
            if _UNFINISHED.search(held[-12:]) and line[:1].islower() and len(held) < LONGEST_LINE:
                held += f" {line}"
            else:
                yield held
                held = line
            continue
        _, closed, after = line[opening.end() :].partition(closer)
        yield from (held, line[: opening.start()], "<block>", "")
        closing, held = ("", after) if closed else (closer, "")
    yield held


def _split(line: str, listed: bool, maybe_pasted: bool) -> Iterator[Sentence]:
    line = line.replace("**", "")
    masked = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), line).replace("’", "'")
    # Lowering "İ" would make two characters of one, and positions must stay as they are.
    plain = masked.replace("İ", "i").lower()
    start = 0
    for end in [*(stop.end() for stop in _END.finditer(plain)), len(plain)]:
        words = plain[start:end].strip()
        if words and len(words) <= LONGEST_SENTENCE:
            yield Sentence(line[start:end].strip(), words, listed, maybe_pasted)
        # After "it says:", the rest of the line is the quotation.
        if (
            ": " in words
            and _WORKED_ON.search(words.partition(": ")[0])
            and " i " not in f" {words}"
        ):
            return
        start = end
