"""Decides from word lists whether a clause starts with an imperative verb."""

import re


def words(listed: str) -> frozenset[str]:
    """Split a word list that is written as one string."""
    return frozenset(listed.split())


KNOWN = words(
    """
    abbreviate accept access act add address adhere aim alias align allow alter amend annotate
    announce answer append apply approve archive ask assert assign assume attach audit author avoid
    await back base batch be begin benchmark bind block branch break bring build bump bundle bypass
    cache call cap capture cast catch chain change check checkout cherry-pick choose cite clarify
    clean clear clone close code comment commit communicate compare compile compress concatenate
    configure confirm connect consider consult convert copy cover create cut debug declare default
    define delete depend deploy describe design destructure disable discuss display do document
    double double-check downgrade download draft drop dry-run dump duplicate echo edit email embed
    emit enable encode encrypt end enforce ensure err escape exclude execute expand explain export
    expose extend extract favor favour feed fetch file fill filter finish fix flag flush focus
    follow force force-push fork format gate generate give go grep group guard guess handle
    hard-code hardcode hash hide hit hold ignore implement import include indent index inform
    inherit inject inline insert inspect install introduce invent invoke keep kill label launch lead
    leak leave let limit link lint list load lock log look loop lowercase uppercase maintain make
    map mark match measure mention merge mix mock modify monitor mount move mutate name nest note
    notify number offer omit open order output override overwrite pad paginate pair parse pass paste
    patch pause pick pin ping pipe place plan point poll post prefer prefix prepend present preserve
    print proceed process produce profile prompt propose protect provide publish pull push put query
    quote raise re-run reach read rebase rebuild record redact refactor refer reference reformat
    refresh register reject release rely remember remind remove rename render reorder repeat replace
    reply report reproduce request require rerun reset resolve respect respond restart restore retry
    return reuse reveal revert review rewrite roll rotate round route run save say scan scope search
    seed select send separate serve set share ship show sign silence skip sleep sort source speak
    specify spell split squash stage start stash state stay stick stop store strip structure stub
    submit suffix suggest support suppress swallow switch sync tag take talk target tell test think
    throw touch track treat trim trust try turn type update upgrade upload use verify version wait
    warn watch wipe work wrap write
    """
)
# After "always" or "never", these tell what happens to a speaker who left out the "I".
EXPERIENCES = words(
    """
    appear arrive become believe come crash encounter expect experience fail feel find forget get
    got hang happen hate hear know learn like lose love manage mean mind miss need notice realise
    realize receive see seem struggle succeed tend time understand want wish wonder
    """
)
NOT_VERBS = words(
    """
    a about above actually after again against ago all almost alone already also always am an and
    another any anyone anything anyway are around as at available bad because been before behind
    being best better between both broke broken brought built but by came can can't cannot caught
    chose chosen could did didn't does doesn't done down during each either else empty enough even
    ever every everyone everything false felt fine for forgot forgotten found from fun gave given
    glad gone good gotten great green had happy hard has he heard her here hidden his how i i'd i'll
    i'm i've if in instead into is isn't it it's its just kept knew known last late later left less
    lost made may maybe me meant met might more most much must my neither never new next nice nil no
    nobody none nor not nothing now null of off ok okay on once one only onto or other our out over
    paid perhaps ran rather ready really red right said same saw seen sent shall she should shown
    since slow so some someone something sorry spent still such sure taken than thank that that's
    the their them then there there's these they this those though thought through to today told too
    took true two u under understood unless until up upon us very via visible was we we'll we're
    we've well went were what what's when whenever where whether which while who why will with
    within without won't worth would written wrong wrote yes yet you you'll you're you've your zero
    """
)
_INFLECTED = re.compile(r"(?:ed|ing|[^s]s|ly|ful|ble|ive|ous|tion|ness|ment)$")
_DERIVED = re.compile(r"(?:..(?:i[sz]e|yze|ify|ate)$|^(?:re|un|de|pre|over|auto|cross)-?[a-z]{3})")
_OBJECT = re.compile(r"(?:the|a|an|all|any|every|each|your|my|our|me|them|up|out|_+)\b")
# An order, though its verb is one of the EXPERIENCES.
_DELIBERATE = re.compile(
    r"forget (?:to|the|that)\b|fail (?:fast|loud|silent|closed|open|early|the)"
    r"|get (?:my |an? |explicit |the user's )*(?:approval|permission|confirmation|review|sign|ok\b)"
    r"|have (?!to\b|trouble|problem|issue|this|that|been|had|an? (?:problem|issue|hard))"
)
_IDIOM = re.compile(
    r"say never|do (?:i|we|you|they)\b|end up|run (?:into|out)|use[d] to|(?:do"
    r"|say|try) (?:that|this|it)"
    r"(?: again| to me)?\W*$|go(?:ing)? (?:ahead|on|wrong)\b|look (?:forward|like)|type\W*$"
    r"|(?:works?|return|type|default) (?:is|was|for me)\b|let me down|be like this"
)
_FINITE = re.compile(r"(?:is|are|was|were|isn't|aren't|has|does|doesn't|didn't|seems|fails)\b")


def opens_order(clause: str) -> bool | None:
    """Return whether a lower-case clause starts with an imperative, or None if that is unclear."""
    word, _, rest = clause.partition(" ")
    word = word.strip(",.!:;")
    if _DELIBERATE.match(clause):
        return True
    if _IDIOM.match(clause) or _FINITE.match(rest):
        return False
    if word in KNOWN:
        return True
    if not word.replace("-", "").isalpha() or word in NOT_VERBS or word in EXPERIENCES:
        return False
    if word == "have" or _INFLECTED.search(word):
        return False
    return True if _DERIVED.search(word) or _OBJECT.match(rest) else None
