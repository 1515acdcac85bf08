"""Finds the sentences of a prompt that its author wrote, leaving out code, logs and pasted text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

LONGEST_SENTENCE = 600
LONGEST_LINE = 20_000
# Past this, a prompt is mostly pasted, with its writer's words at one end.
LONGEST_TYPED = 3_000

_REPORTING = (
    r"\b(?:says?|said|saying|wrote|reads|states|told|tells|claims?|suggest(?:s|ed)|insists?"
    r"|recommends|according to|quot(?:e|ed|ing)|i (?:read|heard)|mention(?:s|ed))\b"
)
# Claude Code puts the last of these around what was pasted.
# Not markdown-it: a prompt fences text in ways that Markdown lacks, and its hook would pay 19 ms.
_FENCE = re.compile(r"```|~~~|\"\"\"|'''|<pasted_content")
_TAG = re.compile(r"<([a-zA-Z][\w-]{0,40})(?:\s[^<>]{0,300})?>")
_BULLET = re.compile(r"(?:[-*•+]|\d{1,2}[.)])\s+(?:\[[ x]\]\s+)?")
_PROGRAM_OUTPUT = re.compile(
    r"[>$#%{}|<\[]|@@|//|/\*|\*/|NOTE:"
    r"|--|;;|[+-]\S|\d{2,4}[-/:]\d\d|at \S+ \(|File \"|npm (?:WARN|ERR)"
    r"|(?i:error|warn(?:ing)?|fatal|hint|help|info|debug|trace|panic|todo|fixme)\b\S{0,12}:"
    r"|(?:ERROR|WARN|INFO|DEBUG|FAIL|E {2})|\S{1,200}:\d+"
    r"|\w{0,60}(?:Error|Exception|Warning)\b(?! (?:messages|handling|codes) )"
    r"|\w{1,40}\s?=|\w{1,40}(?:\.\w{1,40}){0,4}\("
)
_SPEAKER = re.compile(r"@?([\w.]{2,20})(?: \w{2,20})?(?: \[?\d\d?:\d\d[^:]{0,5})?: ")
# A line that announces somebody else's words, or words to be worked on.
_ANNOUNCING = re.compile(
    _REPORTING + r"|\b(?:pasted?|copied|forwarded|below|following|here(?:'s| is| are)|from (?:the"
    r"|their|a|our|his|her)|translate|summari[sz]e|proofread|rewrite|reword|rephrase|review|shorten"
    r"|critique|explain|check|this|these|text|draft|email|message|thread|ticket|issue|spec|docs?"
    r"|readme|guide|article|post|comments?|output|logs?|error|prompt|transcript|examples?|contents?"
    r"|requirements|constraints|criteria|behaviou?r|expected|steps|\w+\.(?:md|txt))\b"
)
_OWN_LIST = re.compile(
    r"\b(?:(?:my|ground|house|standing|new|some|few|these|general|two|three) (?:\w+ )?(?:rules"
    r"|preferences|conventions)|from now on|going forward|moving forward|in (?:the )?future"
    r"|remember|keep in mind|note (?:this|that)|save this|forget|scratch that)\b|^rules\b"
)
_WORKED_ON = re.compile(
    _REPORTING + r"|\b(?:pasted?|their|translate|summari[sz]e|proofread|rewrite|review|shorten)\b"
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
_PASTED_BELOW = re.compile(r"\b(?:pasted|below)\b")
_OWN_SPEECH = re.compile(r"\bi(?:'ve| have| already)? (?:said|told|say|tell)\b")
_QUOTED = re.compile(
    r"`[^`]{1,300}`|\"[^\"]{1,600}\"|“[^“”]{1,600}”|„[^„“]{1,600}“|«[^«»]{1,600}»|「[^「」]{1,600}」"
    r"|(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w)){1,400}['’](?!\w)|(?<!\S)[\"“].*"
)
_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?…](?=\s|$)|[。！？]")
_UNFINISHED = re.compile(r"(?:,|\b(?:the|a|an|to|of|and|or|in|with|for|that|should|will|it|is))$")


@dataclass(frozen=True)
class Sentence:
    """One sentence that the prompt's author wrote."""

    text: str
    # In lower case, with each quotation blanked by as many underscores as it has characters.
    plain: str
    # Something that its writer did not write comes before it.
    follows_paste: bool = False


def sentences(prompt: str) -> Iterator[Sentence]:
    """Yield the writer's own sentences. Where a paste has no clear end, all that follows is out."""
    if _POINTING_BACK.search(prompt.lower()):
        return
    lines = list(_outside_blocks(prompt))
    speakers = [match[1] for line in lines if (match := _SPEAKER.match(line))]
    has_dialogue, middle = len(speakers) > len(set(speakers)), _middle(lines)
    is_announced = is_output = follows_paste = False
    for number, line in enumerate(lines):
        if not (bare := line.strip()):
            is_output = False
            continue
        bullet = _BULLET.match(bare)
        said = bare[bullet.end() if bullet else 0 :]
        is_indented = not bullet and line.startswith(("    ", "\t"))
        if _is_foreign_title(bare) or bare.startswith("---"):
            return
        if is_output or is_indented or _PROGRAM_OUTPUT.match(said) or bare[-1] in "{};":
            # A program's words follow its command line, or its first complaint.
            is_output |= not bare.startswith((">", "<"))
            is_announced, follows_paste = False, True
        elif is_announced or (has_dialogue and _SPEAKER.match(bare)):
            return
        elif number in middle:
            follows_paste = True
        else:
            for sentence in _split(said, follows_paste):
                lead, colon, rest = sentence.plain.partition(": ")
                if colon and lead.count("(") <= lead.count(")") and _announces_paste(lead):
                    # A quotation or a code span after the colon ends the paste.
                    if rest.strip("_.!? "):
                        return
                    continue
                yield sentence
                is_lead = sentence.plain.endswith(":") or _PASTED_BELOW.search(sentence.plain)
                is_announced = bool(is_lead) and _announces_paste(sentence.plain)


def is_reported(sentence: Sentence) -> bool:
    """Return whether a sentence quotes someone else, as `Bob wrote "use tabs"` does."""
    if not re.search(r"[^\W_]", sentence.plain):
        return True
    return bool(re.search(rf"{_REPORTING}[ ,:]+_", _OWN_SPEECH.sub("", sentence.plain)))


def _announces_paste(lead: str) -> bool:
    if _OWN_LIST.search(lead):
        return bool(_WORKED_ON.search(lead))
    return bool(_ANNOUNCING.search(_OWN_SPEECH.sub("", lead)))


def _middle(lines: list[str]) -> range:
    """Return the numbers of the inner lines of a prompt that is too long to have been typed."""
    if sum(map(len, lines)) <= LONGEST_TYPED:
        return range(0)
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return range(filled[0] + 1, filled[-1])


def _is_foreign_title(line: str) -> bool:
    return line.startswith("#") and not _OWN_LIST.search(line.lower().lstrip("# "))


def _outside_blocks(prompt: str) -> Iterator[str]:
    """Yield the lines, joining wrapped ones. A fenced or tagged block becomes one line."""
    closing, held = "", ""
    for whole in prompt.split("\n"):
        line = whole[:LONGEST_LINE].rstrip()
        if closing:
            closing = "" if closing in line else closing
            continue
        if fence := _FENCE.search(line):
            opening, closer = fence, fence[0].replace("<", "</")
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


def _split(line: str, follows_paste: bool) -> Iterator[Sentence]:
    line = line.replace("**", "")
    masked = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), line).replace("’", "'")
    # Lowering "İ" would make two characters of one, and positions must stay as they are.
    plain = masked.replace("İ", "i").lower()
    start = 0
    for end in [*(stop.end() for stop in _END.finditer(plain)), len(plain)]:
        words = plain[start:end].strip()
        if words and len(words) <= LONGEST_SENTENCE:
            yield Sentence(line[start:end].strip(), words, follows_paste)
        start = end
