import random

import pytest

from memory.core import threeway

CLASH = None


def lines(spelled):
    return spelled.replace(" ", "\n").replace("_", "")


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "both"),
    [
        ("a b c", "A b c", "a B c", "A B c"),
        ("a b c", "A b c", "A b C", "A b C"),
        ("a b c", "b c", "a b C", "b C"),
        ("a", "a x", "a y", "a y x"),
        ("a _", "a _ x _", "a _ y _", "a _ y _ x _"),
        ("a", "a x y", "a x", "a x y"),
        ("a b", "a b x", "a B", "a B x"),
        ("a b c", "a x c", "a y c", CLASH),
        ("a b c", "a c", "a B c", CLASH),
        ("a never b c", "a never b x c", "a c", CLASH),
        ("a b c d", "a x d", "a b y c d", CLASH),
        ("", "x", "y", CLASH),
    ],
)
def test_lines_merge_or_clash(base, ours, theirs, both):
    merged = threeway.text(*map(lines, (base, ours, theirs)))
    expected = (ours, theirs) if both is CLASH else (both, both)
    assert (merged.ours, merged.theirs) == tuple(map(lines, expected))


def test_fields_merge_each_in_its_way():
    base = {"title": "T", "tags": ["a", "b"], "text": "1\n2\n3", "pinned": False}
    ours = {"title": "O", "tags": ["b", "o"], "text": "one\n2\nthree", "pinned": False}
    theirs = {"title": "X", "tags": ["a", "b", "t"], "text": "1\n2\ndrei", "pinned": True}
    merged = threeway.fields(base, ours, theirs, texts=["text"])
    shared = {"tags": ["b", "t", "o"], "pinned": True}
    assert merged.ours == shared | {"title": "O", "text": "one\n2\nthree"}
    assert merged.theirs == shared | {"title": "X", "text": "one\n2\ndrei"}


def edited(dice, base, name, among):
    """For each line of the base, the lines that take its place."""
    result = [[line] for line in base]
    for at in dice.sample(among, dice.randint(0, min(4, len(among)))):
        new = f"{name} {at}"
        result[at] = dice.choice([[], [new], [new, f"{new} too"], [base[at], new]])
    return result


def joined(places):
    return "\n".join(line for place in places for line in place)


@pytest.mark.parametrize("seed", range(5))
def test_edits_to_different_sections_all_land(seed):
    dice = random.Random(seed)
    for _ in range(200):
        base = [f"line {number}" for number in range(dice.randint(6, 30))]
        cut = dice.randrange(2, len(base) - 2)
        first, second = range(cut), range(cut + 1, len(base))
        ours, theirs = edited(dice, base, "ours", first), edited(dice, base, "theirs", second)
        both = joined(ours[:cut] + theirs[cut:])
        for sides in ((ours, theirs), (theirs, ours)):
            assert threeway.text("\n".join(base), *map(joined, sides)) == threeway.Merged(
                both, both
            )


@pytest.mark.parametrize("seed", range(5))
def test_no_new_line_is_lost_and_no_removed_one_returns(seed):
    dice = random.Random(seed)
    for _ in range(400):
        base = [dice.choice(["", "---", f"line {n}", f"line {n}"]) for n in range(10)]
        sides = [joined(edited(dice, base, name, range(10))) for name in ("ours", "theirs")]
        merged = threeway.text("\n".join(base), *sides)
        for side, result in zip(sides, (merged.ours, merged.theirs), strict=True):
            own, got = side.split("\n"), result.split("\n")
            new = [line for line in own if line not in base]
            assert [line for line in got if line in new] == new
            assert not [line for line in got if "line" in line and line not in own]
        assert threeway.text("\n".join(base), *sides[::-1]).is_clean == merged.is_clean
