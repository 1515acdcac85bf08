"""Guesses a rule's category from its words."""

from memory.search import terms

WORDS = {
    category: frozenset(words.split())
    for category, words in {
        "testing": "test tests pytest unittest jest vitest mock mocks fixture fixtures coverage",
        "debugging": "bug debug debugging error traceback exception crash logs logging reproduce",
        "security": "security auth password secret secrets token permission injection xss csrf",
        "performance": "performance slow latency cache profile benchmark optimize memory index",
        "git": "git commit commits committing branch rebase merge push pr",
        "tooling": "npm pnpm yarn bun pip uv poetry cargo docker make lint linter install build",
        "architecture": "architecture design refactor module layer interface schema dependency",
        "integration": "api endpoint http webhook request rest graphql sdk database queue",
        "style": "style naming format formatting indent tabs spaces quotes imports convention",
        "documentation": "docs documentation readme docstring docstrings changelog comments",
        "workflow": "workflow deploy release ci pipeline review staging ticket",
    }.items()
}


def category_of(rule: str) -> str:
    said = set(terms.words(rule))
    best = max(WORDS, key=lambda category: len(WORDS[category] & said))
    return best if WORDS[best] & said else ""
