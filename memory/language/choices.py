"""Lists the tools and styles of which a project picks one, such as npm, pnpm and yarn."""

from memory.language.claims import stem, stems

_RIVALS = """npm pnpm yarn bun
pip uv poetry pipenv conda pdm
tabs spaces
single double
jest vitest mocha ava
pytest unittest
playwright cypress selenium
postgres mysql sqlite mongodb mariadb dynamodb
redis memcached
react vue svelte angular
django flask fastapi
webpack vite rollup parcel
prettier biome
black yapf
maven gradle
rest graphql grpc
rebase merge squash
docker podman
httpx aiohttp urllib
aws gcp azure heroku
main master trunk
utc local
british american
english german french spanish
camelcase pascalcase snake kebab"""
FAMILY = {stem(name): line for line in _RIVALS.splitlines() for name in line.split()}
SAME = {"postgresql": stem("postgres"), "mongo": "mongodb"}
NAMES = frozenset([*FAMILY, *SAME])
# Words for what such a choice is for. They add nothing to a rule that names the choice.
ROLES = stems("package manager management dependencies indentation indent install case database")

_STORES = {FAMILY["sqlit"], FAMILY["redi"]}


def choice_of(word: str) -> tuple[str, str] | None:
    """Return the family of rivals and the usual name for a stem such as "npm", or None."""
    name = SAME.get(word, word)
    return (FAMILY[name], name) if name in FAMILY else None


def are_rival_places(one: str, other: str) -> bool:
    """Return whether two stems are alternative places to keep one thing.

    A project may have both a database and a cache, but it keeps each thing in one of them.
    """
    families = {FAMILY.get(one), FAMILY.get(other)}
    return None not in families and (len(families) == 1 or families == _STORES)
