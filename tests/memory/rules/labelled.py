"""Files of labelled texts."""


def read(path):
    """Each line of a labelled file, as (text, is_positive)."""
    lines = path.read_text("utf-8").splitlines()
    return [(line[2:].replace("\\n", "\n"), line[0] == "+") for line in lines if line[0] != "#"]


def judged(path, test):
    """The negatives that pass the test, and the share of the positives that do."""
    rows = read(path)
    found = [bool(test(*words.split(" | "))) for words, label in rows if label]
    false = [words for words, label in rows if not label and test(*words.split(" | "))]
    return false, sum(found) / len(found)
