"""The parsers that we wrote: for each, pieces of its language, and what must hold of any text.

A parser may refuse a text with an `AisquareError`. Any other exception is a fault.
"""

import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from aisquare_site.agents.adapters.editors.jsonfile import JsonFile
from aisquare_site.agents.adapters.editors.tomlfile import TomlFile
from aisquare_site.agents.clientfiles import mentions
from aisquare_site.transfer.connectors import documents
from aisquare_site.transfer.importers.sources import squad_decisions, squad_histories
from aisquare_site.transfer.markdownstore import entryfiles
from bus.tasks import shell as task_shell
from memory.core import frames, git, text, textfiles
from memory.core.errors import AisquareError
from memory.core.parsers import dateparse
from memory.core.redaction import redact
from memory.exchange import formats, frontmatter, instructions, managed, markdown
from memory.exchange.records import Record
from memory.language import claims
from memory.playbook import markers
from memory.rules import directives, globs, shellcalls
from memory.search import passages, terms
from memory.skills import manifests
from memory.transcripts.analysis import corrections
from memory.transcripts.models import TurnKind
from memory.transcripts.readers import registry, streams
from memory.transcripts.storage import turntext
from memory.wiki import markup, names, patches, properties, queries, statements, tables
from snapshots.files import ignorefiles
from snapshots.staleness import mentions as named_code
from snapshots.staleness import tokens
from snapshots.symbols import markdown as outlines


def pieces(written):
    return written.split("¦")


# Among them a mark that sorts before its neighbour, and letters whose case has another length.
ANYWHERE = pieces("a¦A¦1¦ ¦\n¦\r\n¦\t¦\\¦.¦-¦é¦中¦\u0301\u0316¦İ¦ß¦²¦\u2028¦\ufeff¦\x0c¦\x1b[¦\0")
JSON = pieces(
    '{¦}¦[¦]¦,¦:¦"¦"a"¦"hooks":¦"text":¦"tags":¦null¦1e999¦NaN¦"\\ud800"¦//¦/*¦*/¦{"a":1}'
)
TOML = pieces("[a]\n¦[[a]]\n¦[a.b]\n¦a = ¦b = 1\n¦a.¦[¦]¦{¦}¦,¦\"¦'¦'''¦#¦1979-05-27¦inf")
YAML = pieces(
    "name: ¦id: ¦tags: ¦kind: page\n¦description: ¦props: ¦- ¦  ¦: ¦? ¦[¦]¦{¦}¦,¦'¦\"¦&a ¦*a¦<<: "
    "¦|¦>¦#¦!!bool ¦!!int ¦!!float ¦!!timestamp ¦!!binary ¦!!set ¦=¦2025-13-01¦.nan¦1:¦0x_¦---\n"
    '¦"\\ud800"¦"\\0"¦"\\UFFFFFFFF"'
)
MARKDOWN = pieces(
    "# ¦## a\n¦### ¦- ¦1. ¦> ¦    ¦```\n¦~~~¦`¦---\n¦===\n¦\n\n¦[[¦]]¦![[a]]¦[¦](¦)¦a.md¦#a¦ #a"
    "¦|¦**"
    '¦|a|b|\n|-|-|\n¦<!--¦-->¦{"tags":¦@a/b¦[x] ¦**By:** ¦2025-01-01: ¦The port is 80. ¦- a\n'
)
SHELL = pieces("git ¦push¦sudo ¦sh -c ¦env A=1 ¦rm ¦cd ¦'¦\"¦`¦$(¦$'¦(¦)¦<<¦>¦|¦&&¦;¦#¦*¦?¦[¦/¦**/")
PROSE = pieces(
    "always ¦never ¦use ¦pnpm¦not ¦, ¦. ¦? ¦from now on ¦don't ¦we ¦no, ¦instead of ¦\"¦`¦```¦- ¦: "
    "¦and ¦when ¦c++¦src/a.py¦<aisquare-context>¦</aisquare-context>¦<system-reminder>¦[helpful: "
)
SECRETS = pieces(
    "password¦token¦api_key¦=¦: ¦ is ¦\"¦'¦--¦ghp_¦sk-¦eyJ¦Zq8xK2mP9vL4nR7t¦://¦@¦:¦curl ¦-u "
    "¦mysql ¦ -p¦Cookie: ¦Authorization: ¦Bearer ¦-----BEGIN PRIVATE KEY-----"
    "¦-----END PRIVATE KEY-----¦<¦</¦>¦[redacted:¦/home/¦env('¦value"
)
QUERY = pieces('a¦=¦!¦<¦>=¦~¦{"a":¦{"in":¦{"gt":¦}¦[¦]¦,¦null¦1e999¦NaN¦"x"¦[[a]]¦true')
TIMES = pieces("9¦0¦99999¦d¦h¦w¦2025-¦0001-01-01¦9999-12-31¦T23:59¦+23:59¦Z¦today")
ROWS = pieces('{"type":"user",¦"sessionId":"s",¦"message":¦{"content":¦"mapping":¦#### ¦> ') + JSON


@dataclass(frozen=True)
class Parser:
    check: Callable[[str], None]
    pieces: list[str]

    def read(self, written):
        with suppress(AisquareError):
            self.check(written)


PARSERS: dict[str, Parser] = {}


def parser(*languages):
    def register(check):
        PARSERS[check.__name__] = Parser(check, [*chain(*languages), *ANYWHERE])

    return register


@parser(JSON)
def json_settings(written):
    file = JsonFile(Path("settings.json"), f'{{"a":{written}}}'.encode(), comments=True)
    before = json.dumps(file.data["a"])
    file.set(["ours", "on"], True)
    again = JsonFile(file.path, file.content(), comments=True)
    assert (json.dumps(again.data["a"]), again.data["ours"]) == (before, {"on": True})


@parser(TOML)
def toml_settings(written):
    file = TomlFile(Path("config.toml"), written.encode())
    before = dict(file.data)
    file.set(["ours", "on"], True)
    assert TomlFile(file.path, file.content()).data == before | {"ours": {"on": True}}


@parser(YAML)
def front_matter(written):
    whole = f"---\nname: {written}\n---\nBody\n"
    document = frontmatter.split(whole)
    assert document.head + document.body == whole
    document.strings("name")
    # Whatever is read must fit a store's JSON column.
    json.dumps(properties.read(document.head), allow_nan=False, ensure_ascii=False).encode()
    properties.written(document.head, {"owner": "ann"})
    manifests.read(whole, "a")


@parser(YAML)
def markdown_store(written):
    entryfiles.parse(f"---\ntitle: {written}\n---\nBody\n").dump().encode()


@parser(MARKDOWN, JSON)
def exported_entries(written):
    if entry := text.clean(written).strip():
        records = markdown.parse(markdown.dump([Record(entry)]))
        assert [record.text.split() for record in records] == [entry.split()]
    formats.parse(written, "notes")


@parser(MARKDOWN)
def instruction_files(written):
    written = text.clean(written)
    assert all(record.text for record in instructions.split(written))
    assert not list(mentions.named_in(mentions.defuse(written)))
    documents.items(written, "a.md", "a.md", "docs")
    outlines.headings(written.encode())
    managed.divide(written, "AGENTS.md")


@parser(MARKDOWN)
def squad_files(written):
    written = text.clean(written)
    squad_decisions.items(written, squad_decisions.index_in(written))
    squad_histories.items(written, "ann")


@parser(MARKDOWN)
def wikilinks(written):
    parts = markup.layout(written)
    for mention in markup.mentions(written, parts):
        assert not mention.is_wikilink or written[slice(*mention.name_span)] == mention.name
    statements.of("Title", written, parts)
    names.key_of(written)
    patches.patch_section(written, "a", "new")


@parser(MARKDOWN)
def wiki_tables(written):
    table = tables.MarkdownTable(f"|a|b|\n|-|-|\n|{written}", index=0)
    grown = tables.MarkdownTable(table.add_column("new"), index=0)
    assert grown.header == ["a", "b", "new"]
    value = text.one_line(written)
    edited = tables.MarkdownTable(
        tables.MarkdownTable("|a|b|\n|-|-|\n|1|2|").set("1", "a", value)
    ).values()
    assert edited[0][1] == "2"


@parser(QUERY)
def wiki_queries(written):
    for asked in queries.conditions([written]).values():
        for name, wanted in asked.items():
            assert queries._predicate(name, wanted)([1, "a", None, {}]) in (True, False)
    json.dumps(properties.value_of(written), allow_nan=False)


@parser(PROSE)
def search_queries(written):
    assert not any('"' in word for word in terms.query_terms(written))
    terms.words(written)
    text.folded(written)
    passages.of(written)


@parser(SHELL)
def shell_lines(written):
    for in_powershell in (False, True):
        call = shellcalls.read(written, in_powershell)
        globs.matches_command("git push * --force", call)
        task_shell.find(written, "make test", in_powershell)


@parser(SHELL)
def glob_patterns(written):
    glob = written[:1_000]
    globs.matches_command(glob, shellcalls.read("git push " + "a" * 200))
    globs.matches_path(glob, ["a" * 200] * 20)


@parser(pieces("*¦**¦/¦/**/¦?¦[¦]¦!¦b¦*a¦[[:alpha:]]¦#"))
def ignore_files(written):
    for pattern in ignorefiles._patterns(written[:1_000]):
        pattern.match_file("/".join(["a" * 100] * 20))


@parser(PROSE)
def prompts(written):
    assert all(rule.text for rule in directives.read(written).rules)
    claims.of(written)
    corrections.find(written, after_agent=True)
    markers.every(written)
    frames.strip_injected(written)
    assert "</aisquare-context>" not in frames.quote(written, 500, "x")
    turntext.kept(TurnKind.USER, written)
    turntext.error_of(written)


@parser(PROSE, SHELL)
def code(written):
    named_code.paths_in(written, lambda path: len(path) % 2)
    named_code.names_in(written)
    for path in ("a.py", "a.js", "a.sh", "a.txt"):
        tokens.of(path, written)


@parser(SECRETS)
def redaction(written):
    key = "ghp_" + "Zq8xK2mP9vL4nR7t" * 2
    assert key not in redact(f"{written} {key} ")
    assert redact(written, "strict", keep_lines=True).count("\n") == written.count("\n")


@parser(ROWS)
def transcripts(written):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "conversations.json")
        file.write_bytes(written.encode())
        read_transcript(file)


def read_transcript(file):
    source = streams.TranscriptFile(file)
    reader = registry.recognise(source)
    for session in reader.sessions(source) if reader else ():
        assert all(type(field) is str for field in (session.id, session.folder, session.remote))
        assert all(type(turn.text) is type(turn.output) is str for turn in session.turns)


@parser(pieces("\xff\xfe¦\xef\xbb\xbf¦\xc3¦\xe9¦\x81¦a\0¦\xd8"))
def encodings(written):
    assert "\r" not in textfiles.decode(written.encode("latin-1", "ignore"), "file").text


@parser(TIMES)
def times(written):
    with suppress(ValueError):
        text.timestamp(dateparse.moment(written, end_of_day=True))


@parser(pieces("https://¦git@¦host¦:¦/¦@¦.git¦?¦file://¦.."))
def remotes(written):
    assert git.normalise_remote(written[:4_000], Path("/nowhere"))
