"""The turns of phrase that the grammar knows. They see one short sentence, in lower case."""

import re

from memory.rules.language.prose import REPORTING

LASTING = (
    r"(?:from (?:now|here|today|this point|this moment) (?:on(?:e\b|wards?| out)?"
    r"|forward)|from now(?=,)"
    r"|(?:going|moving) (?:forwards?|fwd)(?! with)"
    r"|for the rest of (?:this|the) (?:project|repo)|hence(?:forth|forward)"
    r"|(?:in|for) (?:all |any |every )?(?:future|subsequent) (?:sessions?|work|conversations?"
    r"|chats?|tasks?|prs?|commits?|changes|code|responses|replies|answers)\b"
    r"|in (?:the )?future(?! \w+s of| tense)"
    r"|(?:in|for|on) (?:all|any|every) future \w+"
    r"|(?:(?:both )?now and |this time and )(?:in (?:the )?future|always|forever)"
    r"|for (?:the future|future reference)|in (?:the )?next times"
    r"|starting (?:now|today|from now)|as of (?:now|today)(?=,? (?:we )?use )"
    r"|effective immediately|as a (?:\w+ )?rule(?! engine)"
    r"|as a (?:general|matter of) (?:principle|policy|practice|habit)"
    r"|(?:in )?every session|at all times|and every time after)"
)
LASTS = re.compile(LASTING)
FILLER = re.compile(
    r"(?:(?:ok(?:ay)?|alright|also|and|but|so|oh|hey|hi|btw|by the way|please|pls|plz|kindly|just"
    r"|yes|yeah|yep|actually|anyway|again|seriously|thanks|thank you|great|good|cool|nice|perfect"
    r"|fyi|ps|p\.s\.|then|finally|lastly|plus|in general|generally|just so you know"
    r"|ugh|claude|hmm+|nope|well anyway|(?:a |quick )?heads.up(?: that)?|do me a favou?r"
    r"|wrong again|for the love of god"
    r"|(?:definitely|absolutely|ideally|basically|pretty much)(?= always| never)"
    r"|(?:important|note|reminder|no|now|well|look|listen"
    r"|one more thing)(?=[,:!]))(?!\w)[\s,:!–—-]*)*"
)
ASKING = re.compile(
    r"(?:please to |(?:please|pls|just|also)[ ,]+|(?:can|could|would|will) (?:you|u|we) |let'?s "
    r"|i(?: really)?(?: want| need| expect|'d like| would like|'d prefer| prefer) (?:for |that )?"
    r"(?:you|u|us)(?: to)? |(?:make|be) sure (?:to |that you |you |u |we )|ensure (?:that )?you "
    r"|(?:be careful|take care) to |(?:do not|don'?t) forget(?: to| that|[:,]) (?=always|never|we )"
    r"|(?:it'd|it would) be \w+ if you "
    r"|i'd (?:rather|prefer(?: it)? if|appreciate it if) (?:you|we) "
    r"|(?:rem(?:em)?ber|keep in mind|note)(?: to| that|[:,])? (?=\w)|try (?:to|and) |it(?:'s| is) "
    r"(?:\w+ )?(?:important|essential|critical) (?:to|that you|that we) "
    r"|(?:our|the|my) (?:\w+ )?(?:convention|rule|policy|preference) (?:here )?is (?:to |that )?)*"
)
ADVERBS = r"(?:(?:please|ever|always|never|just|first|also|only|\w{3,20}(?<!p)ly|fucking)[ ,]+)*"
MODAL = r"(?:should|must|shall|needs? to|ha(?:ve|s) to|ought to|(?:are|is) to)"
# With the usual slips of the fingers.
EVER = (
    r"(?:all?w(?:ays?|yas|asy)|never|nevre?|(?:do not|don'?t|not|only) ever)"
    rf"(?!-)[ ,]+(?:and i mean \w+, )?{ADVERBS}"
)
ALWAYS = re.compile(
    rf"(?:(?:you|u|we) {MODAL} |you(?: will| may(?= never)|(?: are|'re)(?= never to)) )?"
    rf"{EVER}(?:to )?"
    r"|you can never |(?:do not|don'?t),? under any circumstances?,? "
    r"|under no circumstances?,? (?:should you |are you to |may you |must you )?(?:ever )?"
    r"|you (?:shouldn'?t|mustn'?t) ever |make (?:it )?a (?:habit|rule|point) to "
    r"|(?:make it your default|your default should be) to "
    r"|at no (?:point|time) (?:should|may|must) you "
)
HABIT_OF = re.compile(r"(?:get in(?:to)? the|make a) habit of \w+ing ")
WE = re.compile(
    rf"we (?:{EVER}|don'?t ever )|i (?:never|don'?t ever|always) want (?:you to )?"
    r"|i (?:do not|don'?t) want (?:you )?(?:to ever|ever to) "
)
THINGS = re.compile(rf"((?:\S+ ){{1,7}}?)(?:{MODAL} (?:always|never)|(?:always|never) {MODAL}) ")
PARTICULAR = re.compile(
    r"\b(?:it|this|that|these|those|they|he|she|i|why|what|how|when|whether|if|who|which|is|are"
    r"|do|does|there|one|not|don'?t|doesn'?t)\b"
)
NEGATED = re.compile(rf"(?:(?:do not|don'?t|not|no longer|(?:stop|quit)(?= \w+ing)) )?{ADVERBS}")
POLICY = re.compile(
    rf"(?:you|u|we)(?:'ll|'re| will| are| can| may| do not| don'?t| only"
    rf"| {MODAL})? (?:not )?(\w.*)"
)
WISH = re.compile(
    r"i(?:'d| would)? (?:want|prefer|like|expect|need|don'?t want)\b|no (?!one|idea|problem)\w"
    rf"|only \w|(?!it |this |that |i |there |things )(?:\S+ ){{1,7}}(?:{MODAL}"
    rf"|needs?|gets?|go(?:es)?)\b"
    r"|(?!it |this |that |every\w)(?:\S+ ){1,4}(?:is|are) (?:\S+ed|written|kept|done|built|run)\b"
    r"|(?:all|every|each) \w|(?:\S+ ){1,3}(?:not|instead of|over|only)\b"
)
OPENS_LASTING = re.compile(
    r"(?P<heading>(?:\w+ ){0,5}(?:to remember|in mind|note|rule|request|preference|reminder|tip) )?"
    rf"(?:next time |remember )?(?:{LASTING}|(?<=\w )for next time(?=:))[\s,:-]*"
)
ENDS_LASTING = re.compile(
    rf"(?:(?:, ?| ){LASTING}|, (?:always|ever)| ever again| any ?more| under any circumstances?"
    r"|,? (?:no exceptions|without exception|unless i (?:explicitly )?(?:say|tell you) otherwise)"
    r"| (?:whenever|(?:every|each|any) ?time) (?:you|u|i ask) "
    r"(?!can|want|like|get|have|are)[^,]{1,80}"
    r"| (?:before|after|on|with|in|for) (?:every|each) (?:commit|push|pr|merge|release|deploy"
    r"|change|edit|reply|response|answer)"
    r"| (?:on|to|in|for) (?:every|each|any) \w+ (?:that )?you (?:touch|write|add|create|edit))"
    r"(?:,? (?:please|pls|thanks|ok))?(?:\W*$|,| -)"
)
LABEL = re.compile(
    r"(?:(?:(?:this|here) is |here's )?(?:an? )?(?:new|standing|general|house|ground|team|project"
    r"|golden|hard|permanent|important|strict|another|one more) (?:rule|order"
    r"|instruction|policy|convention)s?|rule(?: of thumb)?|policy|convention)"
    r"(?: (?:for|in) (?:this|our|the) (?:repo\w*|project|codebase|team))?\s?[:-]\s*(?=\w)"
)
RECURRING = re.compile(
    r"(?:whenever|(?:every|each|any) ?time|(?:after|before) (?:every|each|any)) (?!you(?:'re| are)"
    r" (?:ready|done|free)|you (?:can|want|like|(?:get|have) (?:a |the |some )?(?:chance|time|m)))"
)
ABOUT_WORK = re.compile(
    r"\b(?:you|u|we|i (?:ask|say|tell|request)|commit|change|edit|pr)\b|\wing\b"
)
SETTING = re.compile(
    r"(?:when(?:ever)?|if|before|after|in|for|on|with|while|unless|across|within|inside|during"
    r"|(?:every|each|any) ?time)\b"
)
# A condition on what the program meets, which makes the order part of a specification.
RUNTIME = re.compile(
    r"(?:when(?:ever)?|if|after|before) (?:(?:the|a|an) (?!\w* ?(?:build|tests?|ci|lint\w*|pr|task"
    r"|hook|command|migration|commit|check|pipeline|merge)\b)|it\b|they\b|users?\b)"
)
TEMPORARY = re.compile(
    r"\b(?:for now|right now|for the (?:moment|time being|rest|duration|next|demo)|today|tonight"
    r"|tomorrow|temporar\w+|this (?:once|time|week|morning|afternoon)|in the meantime|meanwhile"
    r"|(?:for|in|on|during|within|throughout) (?:this|the current|that) (?:one|task|session|chat"
    r"|conversation|pr|pull request|ticket|issue|run|change|fix|bug|refactor\w*"
    r"|function|method|case"
    r"|answer|response|commit|branch|exercise|migration|feature|script|test|review|demo|spike|loop"
    r"|experiment|step|job|story|sprint|prototype)|while (?:you|we"
    r"|i)\b[\w' ]{0,30}\b(?:this|that|it)"
    r"|(?:^|, )until|until (?:i|we|further|then))\b"
)
BOUNDARY = re.compile(r"[,;:(] ?| [-–—]+ |[–—]| \d\) | (?=(?:and|but|so) )")
# "X, not Y" and "X and not Y" are one order.
NEXT_CLAUSE = re.compile(
    rf"(?!,? (?:and |but )?not |, (?:never|instead of) )(?:{BOUNDARY.pattern})"
)
BARE_SETTING = re.compile(r" (?=(?:please )?(?:always|never|don'?t ever) )")
OTHERS_WORDS = re.compile(
    REPORTING + r"|\b(?:translate|titled?|like|such as|spec|line|message|comment|readme|docs|slogan"
    r"|motto|example|e\.g|email|tip|options|choices|modes|values|\w+\.md)(?: are)?\W*$"
    r"|^(?:add|write|create|implement|define) an? [^,;]{1,60}: ?$"
    r"|^(?:translate|why|what|how|is|are|should|does|do (?:we|you|i)|did|explain)\b"
)
OWN_WORDS = re.compile(
    r"(?:how many times .{0,30}|(?:like|as) )?\bi(?:'ve| have)?(?: already| just| keep| to)? "
    r"(?:said|say|told|tell|telling|mentioned|wrote)\b|^before you (?:say|tell me)"
)
# It points at one spot in the work in hand, or tells of how things are.
POINTING = re.compile(
    r"\b(?:this|that) (?:function|method|endpoint|page|screen|button|line|loop|field|branch|call"
    r"|paragraph|variable|query|form|component|handler|route|case|again)\b"
)
DESCRIBING = re.compile(
    r"\b(?:so(?! (?:please |do not|don'?t|never|always))|anywhere|wrong|anyway|hit|reach|run out)\b"
)
APPROVING = re.compile(r"\b(?:you|i|we|fine|good|great|ok|okay|thanks|works|worked|done|better)\b")
# An order's shape, in a sentence that complains, jokes, asks or reports.
NOT_MEANT = re.compile(
    r"\b(?:should|would|could) (?:never|always) (?:have (?:\w+(?:ed|en)|done|had)|happen)\b"
    r"|\b(?:lol|jk|haha|lmao|by accident|by mistake|according to|advice)\b"
    r"|, (?:he|she|they|it|\w+) (?:said|says|wrote)\W*$|\bbut (?:they|it) (?:do|does|did|is|are)\b"
    r"|\bbut (?:i|it) (?:still|keeps?) "
    r"|^(?>.*?(?:never|always)\b).*[,-] (?:what|why|how|is that|can we|should we|are we) "
)
POLITE = re.compile(r"\b(?:can|could|would|will) (?:you|u|we) (?!believe|see|tell|explain|check)")
TAG_QUESTION = re.compile(r"\b(?:ok|okay|got it|understood|alright)\?+$")
FORECAST = re.compile(
    r"(?:we|i)(?:'ll| will| may| might| can| could| need| want to|'d like to)\b"
    r"|(?!you|i |i'd |we |all |every )(?:\S+ ){1,5}(?:could|might|may|will|needs?|gets?)\b"
)
# A sentence that makes a rule of the one before it.
KEEP_THAT = re.compile(
    r"(?:please )?(?:(?:remember (?:that|this)|keep (?:that|this) in mind)"
    r"(?: (?:for|in|from|going) .{1,40})?|make (?:that|this|it) a (?:\w+ )?rule"
    r"|(?:that|this|same) (?:goes for|applies to) (?:every|all|any)[\w ]{0,40}"
    r"|(?:not now,? (?:and )?not )?ever|always|no exceptions|every time"
    r"|from now on|going forward)\W*$"
)
# "Next time" looks past the task, unless it is the program's next time.
NEXT_TIME = re.compile(r"next time(?: (?:around|round))?[ ,]+(?:(?=you |u )[^,]{1,80}, )?")
# A habit of the agent's, and not a thing that the program does.
STOPPING = re.compile(
    r"(?:stop|quit) (?:(?:us|add|ask|apologi[sz]|say|tell|putt|committ|push|guess|assum|explain"
    r"|summari[sz]|suggest|leav|reformat|repeat|abbreviat|hardcod|over-?\w{5,12})ing\b"
    r"|\w+ing (?:your |(?:every|each) (?:message|reply|response|answer) with)"
    r"|\w+ing .* (?:unless i |i did(?:n'?t| not) ask|(?:when|if) you can|without asking))"
)
# With these it is about the things at hand.
DEFINITE = re.compile(r"\b(?:the|this|that|these|those|it|so|too|and|now|here|there)\b")
# "You keep adding comments, stop it."
ENOUGH_OF = re.compile(
    r"(?:you|u) keep (?!going|getting)\w+ing [^,]{1,120}, "
    r"(?:please )?(?:stop|quit|don'?t)(?: doing| do)?(?: that| it)?\W*$"
)
IN_PROJECT = re.compile(r"\bin this (?:repo|project|codebase)")


def skip(pattern: re.Pattern[str], plain: str, start: int = 0) -> int:
    """Where a sentence goes on after the phrase, if it is there."""
    match = pattern.match(plain, start)
    return match.end() if match else start


def bare(clause: str) -> str:
    """Without the fillers and the courtesies that open it."""
    for opening in (FILLER, ASKING):
        clause = opening.sub("", clause, count=1)
    return clause
