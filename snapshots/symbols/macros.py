"""Hides the macros that decorate C and C++ declarations, which a grammar cannot expand."""

import re

_NAME = rb"(?:[A-Z_][A-Z0-9_]{2,80}+|[A-Za-z]{1,40}_(?:API|EXPORT)|__[a-z]\w{0,40}+)\b"
_ARGUMENTS = rb"[ \t]*+\((?:[^();{}]|\((?:[^();{}]|\([^();{}]{0,200}+\)){0,200}+\)){0,600}+\)"
_MACRO = rb"%s(?:%s)?+" % (_NAME, _ARGUMENTS)
_TYPE_HEAD = rb"(?:\s++final)?\s*+(?::(?!:)|\{)"
# Each pattern's one group is what is hidden.
_DECORATIONS = re.compile(
    b"|".join(
        [
            # Left as they are: directives with their continued lines, comments and strings.
            rb"^[ \t]*+#(?:[^\n\\]|\\\r?[\s\S])*+|//[^\n]*+|/\*[\s\S]*?(?:\*/|\Z)",
            rb'"(?:[^"\\\n]|\\.)*+"?',
            # class SHOP_API Basket : public Base
            rb"\b(?:class|struct|union|enum|namespace)\s++((?:%s\s++){1,4})(?=(?!final\b)\w++%s)"
            % (_MACRO, _TYPE_HEAD),
            # UCLASS(), Q_OBJECT or QT_BEGIN_NAMESPACE on a line of its own
            rb"^[ \t]*+(%s)(?=[ \t]*+(?://[^\n]*+)?\r?\n\s*+[^\s{:,=|&+)])" % _MACRO,
            # The same, on the line of the brace
            rb"\{[ \t]*+(Q_OBJECT\b|Q_GADGET\b|GENERATED_\w{1,40}+\(\))",
            # SHOP_API int total(), where a type and a name follow
            rb"^[ \t]*+(?:(?:static|virtual|inline|extern|explicit)[ \t]++){0,3}(%s)" % _MACRO
            + rb"(?=[ \t]++(?!const\b[ \t]*+[*&])[\w:]++(?:<|[ \t*&]++[\w~]))",
            # void WINAPI flush(), between a type and a name
            rb"(?<=[a-z0-9*&>])(?<!static|inline|extern|friend)(?<!virtual)(?<!const)"
            rb"[ \t]++(%s)(?=\s++[A-Za-z]\w*+[ \t]*+\()" % _NAME,
            # int total() const SHOP_NOEXCEPT;
            rb"\)(?:\s++(?:const|noexcept|override)){0,3}((?:\s++%s){1,6})(?=\s*+[;{=])" % _MACRO,
            # Qt's `public slots:` and `signals:`
            rb"^[ \t]*+(?:(?:public|protected|private)[ \t]++(slots|Q_SLOTS)|(signals:|Q_\w++:))",
        ]
    ),
    re.MULTILINE,
)
_FUNCTION_NAME = re.compile(rb"\s{0,200}+(?!%s)\w{1,200}+[ \t]?\(" % _NAME)
_VISIBLE = re.compile(rb"\S")


def hidden(source: bytes) -> bytes:
    """Return `source` with blanks in their place, so that every offset and line stays."""
    return _DECORATIONS.sub(_blanked, source)


def _blanked(match: re.Match[bytes]) -> bytes:
    if not match.lastindex:
        return match[0]
    start, end = (at - match.start() for at in match.span(match.lastindex))
    blanks = _VISIBLE.sub(b" ", match[0][start:end])
    if not match[0][:start].strip() and _FUNCTION_NAME.match(match.string, match.end()):
        # It stands for the function's type, as in `EXPORT(long) total()`.
        blanks = b"int" + blanks[3:]
    return match[0][:start] + blanks + match[0][end:]
