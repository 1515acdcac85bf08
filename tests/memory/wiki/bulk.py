from memory.wiki import parser, services


def create_many(actor, place, drafts):
    """By the steps of a vault's import. Gives the new pages."""
    built = [(services.build(actor, place, draft), draft) for draft in drafts]
    for page, _ in built:
        parser.of(page)
    built = services.without_twins(built)
    services.insert(actor, place, built)
    return [page for page, _ in built]
