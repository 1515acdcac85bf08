import random

import pytest

from memory.core.textfiles import decode_lossy
from snapshots.symbols import symbols_in
from tests.snapshots.samples import SAMPLES

SAVED_AS = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: decode_lossy(text.encode("utf-8-sig")).encode(),
}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("path", SAMPLES)
def test_each_language_gives_its_definitions(path, saved):
    text, expected = SAMPLES[path]
    source = SAVED_AS[saved](text)
    found = symbols_in(path, source)
    assert ", ".join(f"{symbol.kind} {symbol.qualified}" for symbol in found) == expected
    for symbol in found:
        assert symbol.name.encode() in source[symbol.start : symbol.end]
        assert symbol.name in symbol.signature
        assert symbol.line == source.count(b"\n", 0, symbol.start) + 1


def test_a_definition_has_its_decorators_and_a_signature_on_one_line():
    source = SAMPLES["cart.py"][0].encode()
    total = next(symbol for symbol in symbols_in("cart.py", source) if symbol.name == "total")
    assert total.signature == "def total(self, tax: float) -> int"
    assert source[total.start : total.end].startswith(b"@property")
    assert source[total.start : total.end].endswith(b"self.x = 1")
    assert (total.line, total.end_line, total.depth) == (6, 12, 1)


def test_a_heading_stands_for_its_section():
    source = SAMPLES["README.md"][0].encode()
    carts = symbols_in("README.md", source)[1]
    assert source[carts.start : carts.end] == b"Carts\n-----\n### C#\n"


def test_other_text_defines_nothing():
    assert symbols_in("notes.txt", b"def total(): pass") == []


@pytest.mark.parametrize("path", SAMPLES)
def test_broken_code_gives_symbols_that_lie_within_it(path):
    chance = random.Random(path)
    for _ in range(25):
        source = bytearray(SAMPLES[path][0].encode())
        for _ in range(4):
            at = chance.randrange(len(source))
            source[at : at + chance.randrange(9)] = chance.choice(
                [b"{", b"(", b"\xff", b'"', b"\n"]
            )
        for symbol in symbols_in(path, bytes(source)):
            assert 0 <= symbol.start < symbol.end <= len(source)


def test_a_grammar_that_would_take_quadratic_time_is_cut_off():
    assert symbols_in("odd.swift", b"func a() {}\n" + b"/*" * 50_000) == []


def test_characters_may_straddle_the_pieces_that_the_parser_is_given():
    assert {s.name for s in symbols_in("a.py", "def 計算する(): pass\n".encode() * 999)} == {
        "計算する"
    }


def test_deep_nesting_is_cut_off():
    assert len(symbols_in("deep.rs", b"mod a {" * 5000 + b"}" * 5000)) < 100


DECORATED = """\
#define SHOP_API \\
    VISIBLE
QT_BEGIN_NAMESPACE
class SHOP_API Basket : public Base { Q_OBJECT
public:
    int total() const SHOP_NOEXCEPT;
public slots:
    void clear();
signals:
    void changed();
};

UCLASS(BlueprintType, meta = (DisplayName = "A till"))
class SHOP_API ATill final : public AActor
{
    GENERATED_BODY()
    ATill();
    UFUNCTION(BlueprintCallable)
    void Open();
    UPROPERTY(EditAnywhere) int32 Cents;
};
struct ALIGNED(8) Coin { DWORD value; };
enum Kind {
    GOLD,
    SILVER
};
SHOP_API int WINAPI count(void);
EXPORT(long)
weigh(Coin coin);
static BOOL empty(void);
const int LIMIT = 3;
"""


@pytest.mark.parametrize("saved", SAVED_AS)
def test_macros_hide_no_definition(saved):
    found = symbols_in("shop.h", SAVED_AS[saved](DECORATED))
    assert ", ".join(f"{symbol.kind} {symbol.qualified}" for symbol in found) == (
        "macro SHOP_API, class Basket, method Basket.total, method Basket.clear, "
        "method Basket.changed, class ATill, method ATill.ATill, method ATill.Open, "
        "field ATill.Cents, struct Coin, field Coin.value, enum Kind, function count, "
        "function weigh, function empty, variable LIMIT"
    )
    assert found[1].signature == "class SHOP_API Basket : public Base"
