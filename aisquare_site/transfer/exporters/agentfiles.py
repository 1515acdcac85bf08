"""Plans the export to the files that agents read, such as AGENTS.md and Cursor's rules."""

import os
from dataclasses import replace
from pathlib import Path

from aisquare_site.agents.adapters.editors import userfile
from aisquare_site.agents.clientfiles import bullets, layout, loaded, mentions
from aisquare_site.transfer.exporters import blocks
from aisquare_site.transfer.exporters.blocks import ManagedBlock
from aisquare_site.transfer.exporters.plans import ExportPlan, ExportRequest
from memory.exchange import frontmatter, managed
from memory.models import Entry, Kind
from memory.rules.globs import alternatives
from memory.rules.models import Rule

AGENTS, CLAUDE, CURSOR = "agents", "claude", "cursor"
# For each target: its file, and the client whose reading rules apply to it.
FILES = {
    AGENTS: (layout.AGENTS, "opencode"),
    CLAUDE: (layout.CLAUDE, "claude-code"),
    "copilot": (layout.COPILOT, "copilot"),
    "gemini": (layout.GEMINI, "gemini"),
}
TARGETS = (AGENTS, CLAUDE, CURSOR, "copilot", "gemini")
OUR_RULES = "aisquare*.mdc"


def usual_targets(out: Path) -> tuple[str, ...]:
    """Return the default targets, and any other whose file already exists."""
    in_use = [target for target, (name, _) in FILES.items() if (out / name).exists()]
    return tuple(target for target in TARGETS if target in (AGENTS, CLAUDE, CURSOR, *in_use))


def add_to(plan: ExportPlan, request: ExportRequest) -> None:
    """Add the requested instruction files to the plan."""
    entries, done = blocks.ranked(request), set[str]()
    for target, (name, _) in FILES.items():
        real = os.path.realpath(request.out / name)
        if target in request.targets and real not in done:
            done.add(real)
            block = _block_for(target, request, entries)
            _put(plan, request.out / name, target, block)
    if CURSOR in request.targets:
        _add_cursor_rules(plan, request, entries)


def _block_for(target: str, request: ExportRequest, entries: list[Entry]) -> ManagedBlock:
    name, agent = FILES[target]
    path, shared = request.out / name, request.out / layout.AGENTS
    by_hand, files = _own_text_and_block(path)[0], [str(path)]
    opening = []
    if target == CLAUDE and not by_hand.strip() and _own_text_and_block(shared)[0].strip():
        # Claude Code stops reading AGENTS.md once there is a CLAUDE.md.
        opening, files = [f"@{layout.AGENTS}", ""], [*files, str(shared)]
    imported = {os.path.normpath(mention) for mention in mentions.named_in(by_hand)}
    reads_shared = layout.CLIENTS[agent].follows_imports and (opening or layout.AGENTS in imported)
    if reads_shared and _has_shared_block(request):
        return ManagedBlock(managed.wrap(opening[:1]) if opening else "")
    already_loaded = loaded.from_files(agent, request.out, files)
    if target == AGENTS:
        # Many clients read this one, and have no other file in common.
        already_loaded.agent = ""
    return blocks.fill(
        [e for e in entries if not already_loaded.has_by_hand(e)], request.budget, opening
    )


def _add_cursor_rules(plan: ExportPlan, request: ExportRequest, entries: list[Entry]) -> None:
    """Plan Cursor's rule files. It reads AGENTS.md too, so what is there is not applied twice."""
    folder, already_loaded = request.out / layout.CURSOR_RULES, loaded.by(CURSOR, request.out)
    entries = [entry for entry in entries if not already_loaded.has_by_hand(entry)]
    shared = bullets.found_in(_shared_block(plan, request))
    general = blocks.fill([entry for entry in entries if not _globs_of(entry)], request.budget)
    fitting, rest = bullets.found_in(general.text), []
    wanted: dict[Path, tuple[str, ManagedBlock]] = {}
    for entry in entries:
        globs, bullet = _globs_of(entry), bullets.of(entry)
        if entry.kind == Kind.RULE and (globs or bullet in fitting):
            head = _rule_head(globs, always=not globs and bullet not in shared)
            wanted[folder / f"aisquare-{entry.short_id}.mdc"] = head, blocks.alone(entry)
        elif bullet in fitting and bullet not in shared:
            rest.append(entry)
    if rest or not _has_shared_block(request):
        block = replace(blocks.fill(rest, request.budget), left_out=general.left_out)
        wanted[folder / "aisquare.mdc"] = _rule_head([], always=True), block
    for path in sorted({*wanted, *folder.glob(OUR_RULES)}):
        head, block = wanted.get(path, ("", ManagedBlock()))
        if _own_text_and_block(path)[1] or not path.exists():
            _put(plan, path, CURSOR, block, head)
        elif block.text:
            plan.hold(path, CURSOR, "was not written by aisquare. Move it away.")


def _globs_of(entry: Entry) -> list[str]:
    return Rule.of(entry).on_path if entry.kind == Kind.RULE else []


def _shared_block(plan: ExportPlan, request: ExportRequest) -> str:
    """Return the block that AGENTS.md will have after this export."""
    planned = [file.block for file in plan.files if file.target == AGENTS]
    return planned[0] if planned else _own_text_and_block(request.out / layout.AGENTS)[1]


def _rule_head(globs: list[str], *, always: bool) -> str:
    """Return a Cursor rule's front matter. Cursor wants unquoted globs, which is not valid YAML."""
    plain = [one for glob in globs for one in alternatives(glob)]
    listed = ",".join(glob for ours in plain for glob in _for_cursor(ours))
    # With neither globs nor a description, it applies only when someone mentions it.
    description = "description:" + (" Project memory" if globs or always else "")
    fields = [description, f"globs: {listed}".strip(), f"alwaysApply: {str(always).lower()}"]
    return "\n".join(["---", *fields, "---", ""])


def _for_cursor(glob: str) -> list[str]:
    """Translate one of our globs into Cursor's.

    Ours work as in .gitignore: a bare name matches at any depth, and a folder covers its files.
    """
    # A `?` fits the character that would end the glob, or be taken for markup.
    glob = glob.translate(dict.fromkeys(map(ord, ",<"), "?")).replace(" @", "?@")
    anywhere = "**/" if "/" not in glob.rstrip("/") and glob != "**" else ""
    path = anywhere + glob.removeprefix("./").strip("/")
    if glob.endswith("/"):
        return [f"{path}/**"]
    return [path] if {"*", "."} & set(path.rpartition("/")[2][1:] or "*") else [path, f"{path}/**"]


def _has_shared_block(request: ExportRequest) -> bool:
    return AGENTS in request.targets or bool(_own_text_and_block(request.out / layout.AGENTS)[1])


def _put(
    plan: ExportPlan, path: Path, target: str, block: ManagedBlock, head: str | None = None
) -> None:
    """Plan to put the block in a file.

    With `head`, also replace the front matter, and delete the file if nothing else is left in it.
    """
    old = _read(path)
    file = userfile.decode(old, path)
    text = managed.put(file.verbatim, block.text, str(path), file.newline)
    if head is not None:
        body = frontmatter.split(text).body
        if block.text:
            text = head.replace("\n", file.newline) + body
        elif not body.strip():
            text = ""
    new = file.encode_verbatim(text)
    is_wanted = bool(text) or (old is not None and head is None)
    facts = {"entries": block.entries, "left_out": block.left_out, "block": block.text}
    plan.put(path, target, old, new if is_wanted else None, **facts)
    if target == AGENTS and len(new) > (most := layout.CLIENTS["codex"].most_bytes):
        plan.warnings.append(f"Codex reads only the first {most >> 10} KiB of {path}. Shorten it.")


def _own_text_and_block(path: Path) -> tuple[str, str]:
    return managed.divide(userfile.decode(_read(path), path).text, str(path))


def _read(path: Path) -> bytes | None:
    real = Path(os.path.realpath(path))
    # A link in a cloned repository could lead to any of the user's files.
    is_markdown = real.suffix.lower() in (".md", ".mdc", ".markdown")
    if not (is_markdown or real.name == layout.CURSORRULES):
        raise userfile.refusal(path, f"{path} is a link to {real}, which is not Markdown.")
    if real.exists() and not real.is_file():
        raise userfile.refusal(path, f"{path} is not a plain file. Move it away.")
    return userfile.read(path)
