from memory.wiki import pages, parsing


def create_many(actor, place, drafts):
    """By the steps of a vault's import. Gives the new pages."""
    built = [(pages.build(actor, place, draft), draft) for draft in drafts]
    for page, _ in built:
        parsing.of(page)
    built = pages.without_twins(built)
    pages.insert(actor, place, built)
    return [page for page, _ in built]
