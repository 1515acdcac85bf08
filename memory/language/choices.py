"""Tools and styles of which a project takes one: to ask for it is to turn down its rivals."""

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
# What such a choice is for anyway, so that naming it narrows nothing.
ROLES = stems("package manager management dependencies indentation indent install case database")

_STORES = {FAMILY["sqlit"], FAMILY["redi"]}


def choice_of(word: str) -> tuple[str, str] | None:
    """For a stem such as "npm": its rivals, and its own usual name."""
    name = SAME.get(word, word)
    return (FAMILY[name], name) if name in FAMILY else None


def are_rival_places(one: str, other: str) -> bool:
    """A project may have both a database and a cache, but it keeps one thing in one of them."""
    families = {FAMILY.get(one), FAMILY.get(other)}
    return None not in families and (len(families) == 1 or families == _STORES)
