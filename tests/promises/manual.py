"""Reads the user docs, to tell which names they show. No page is known by its name."""

import re
from functools import cached_property

CODE = re.compile(r"^```.*?^```|``[^\n]+?``|`[^`]+`", re.MULTILINE | re.DOTALL)
WORD = re.compile(r"[\w-]+")
# `left_out`, `{items, count}`, or "error" in an example of JSON. A command line is none of these.
KEYS = re.compile(r'`[\w.\[\]]+`|`\[?\{[^`]*\}\]?`|"\w+"(?=:)')
HEADING_OUTSIDE_CODE = re.compile(r"^```.*?^```|^(#+ )", re.MULTILINE | re.DOTALL)


class Passage:
    def __init__(self, text):
        self.text = text

    @cached_property
    def words(self):
        """Every name that is written as code."""
        return set(WORD.findall(" ".join(CODE.findall(self.text))))

    @cached_property
    def keys(self):
        """Every name that is written as a key, in a passage about JSON."""
        is_about_json = re.search(r"json|`\[?\{", self.text, re.IGNORECASE)
        return set(WORD.findall(" ".join(KEYS.findall(self.text)))) if is_about_json else set()


class Manual:
    def __init__(self, checkout):
        """The changelog is left out, since it names what is gone."""
        files = [checkout / "README.md", *sorted((checkout / "docs").rglob("*.md"))]
        pages = [file.read_text("utf-8") for file in files if file.stem != "changelog"]
        self.whole = Passage("\n".join(pages))
        self.pages = [Passage(page) for page in pages]
        self.sections = [Passage(one) for page in pages for one in _sections(page)]
        # A table's row is a paragraph of its own.
        self.paragraphs = [Passage(one) for page in pages for one in re.split(r"\n\n|\n\|", page)]


def _sections(page):
    starts = [found.start() for found in HEADING_OUTSIDE_CODE.finditer(page) if found[1]]
    return [page[start:end] for start, end in zip([0, *starts], [*starts, None], strict=True)]
