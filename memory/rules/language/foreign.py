"""The plainest standing orders in a few languages besides English."""

import re

_FROM_NOW = (
    r"(?:ab (?:jetzt|sofort)|von (?:nun|jetzt) an|in zukunft|(?:zu)?künftig|a partir de a[hg]ora"
    r"|de a[hg]ora (?:en adelante|em diante)|désormais|dorénavant|à partir de maintenant"
    r"|d'ora in (?:poi|avanti)|vanaf nu|отныне|впредь|с этого момента)"
)
# Left uncompiled, since it is slow to compile and most sentences never meet it.
_ORDER = (
    rf"(?:bitte |por favor,? |пожалуйста,? )?(?:{_FROM_NOW}[ ,:]"
    r"|(?:verwende|benutze|nutze|schreibe?|führe|prüfe|antworte|committe|pushe) (?:bitte )?"
    r"(?:immer|nie(?:mals)?) |(?:usa|utiliza|escribe|ejecuta|responde|use) (?:siempre|sempre) "
    r"|(?:siempre|sempre) (?:usa|utiliza|escribe|ejecuta|haz|use|escreva|execute) "
    r"|nunca (?:hagas|uses|utilices|subas|borres|modifiques|toques|escribas|faça|use) "
    r"|(?:utilise|écris|lance|réponds|utilisez) toujours |(?:n'utilise"
    r"|ne (?:fais|\w{3,12}ez)) jamais "
    r"|(?:всегда|никогда не) \w{2,20}(?:й|йте|ши|ди|ми|ви|ите) )"
    r"|(?:以后|今后|从现在开始|从现在起|从今以后)[，,]?.{0,20}(?:请|总是|都要|都用|一律|不要|必须|始终)"
    r"|请?(?:永远不要|始终使用)|(?:今後|これから)は?.{1,80}(?:ください|こと|ないで|して)[。！]?$"
)
# Somebody speaks of themselves, or of how things will be.
_STATEMENT = (
    r"\b(?:ich|ist|wird|yo|voy|estaré|está|será|je|j'ai|est|sera|eu|vou|io|ik|я|буду|будет)\b"
)
# Each order above that can be written in ASCII holds one of these.
_SIGNS = (  # noqa: SIM905
    "jetzt|sofort|nun an|zukunft|a partir|ora e|d'ora|vanaf|immer| nie|empre|nunca|toujours|jamais"
).split("|")


def is_order(plain: str) -> bool:
    if plain.isascii() and not any(sign in plain for sign in _SIGNS):
        return False
    return bool(re.match(_ORDER, plain)) and not re.search(_STATEMENT, plain)
