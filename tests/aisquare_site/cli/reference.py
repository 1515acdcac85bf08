"""Writes docs/commands.md from the parsers: `make docs`."""

import argparse
import os
import re
import tempfile

from aisquare_site.cli import catalog, startup
from tests.outside import CHECKOUT
from tests.world import scratch_env

PAGE = CHECKOUT / "docs/commands.md"
OPENING = """\
# Commands

`make docs` writes this page from the parsers. `asq` is short for `aisquare`.
Exit codes and the environment are in [Settings](settings.md).
"""


def parser_of(name):
    from aisquare_site.cli import dispatch

    return dispatch.command(name).create_parser("aisquare", name)


def leaves(name, parser):
    """Each runnable command, with its other names and its parser."""
    verbs = next((a for a in parser._actions if isinstance(a, argparse._SubParsersAction)), None)
    if verbs is None:
        yield name, [], parser
        return
    for leaf in dict.fromkeys(verbs.choices.values()):
        verb, *aliases = (word for word, one in verbs.choices.items() if one is leaf)
        for command, others, runnable in leaves(f"{name} {verb}", leaf):
            yield command, aliases if runnable is leaf else others, runnable


def page():
    lines = [OPENING, "| Job | Commands |", "|---|---|"]
    for group, names in catalog.GROUPS.items():
        lines.append(f"| {group} | {', '.join(f'[{name}](#{name})' for name in names)} |")
    lines += ["", "| Before or after any command | |", "|---|---|"]
    lines += [_row(_code(_spelled(one)), one.help) for one in _shared(parser_of("doctor"))]
    lines.append(_row("`-V, --version`", "Print the version."))
    for name in catalog.NAMES:
        lines += _section(name, parser_of(name))
    return "\n".join([*lines, ""])


def _section(name, parser):
    commands = list(leaves(name, parser))
    aliases = [alias for alias, to in catalog.ALIASES.items() if to == name]
    about = [_prose(parser.description), *(f"Also `{alias}`." for alias in aliases)]
    if commands[0][0] != name and (default := parser.get_default("method")):
        about.append(f"Alone, it runs `{default.rstrip('_').replace('_', '-')}`.")
    yield from ("", f"## {name}", "", " ".join(about), "", "| Usage | Meaning |", "|---|---|")
    for command, others, leaf in commands:
        hidden = _shared(leaf)
        own = [a for a in leaf._actions if a not in hidden and a.dest != "help"]
        own = [one for one in own if one.help != argparse.SUPPRESS]
        usage = " ".join([command, *(_value(one) for one in own if not one.option_strings)])
        said = [_prose(leaf.description)] * (leaf is not parser)
        said += [f"Also `{other}`." for other in others]
        said.append(f"Example: {_code(leaf.epilog.partition('aisquare ')[2])}")
        yield _row(f"**{_code(usage)}**", " ".join(said))
        for one in own:
            if one.help or one.option_strings:
                meaning = _prose(one.help or "") + " Required." * bool(
                    one.option_strings and one.required
                )
                yield _row(_code(_spelled(one)), meaning.replace("%%", "%"))


def _shared(parser):
    groups = (group for group in parser._action_groups if group.title == "global options")
    return [one for group in groups for one in group._group_actions]


def _spelled(action):
    if not action.option_strings:
        return _word(action)
    return f"{', '.join(action.option_strings)} {_value(action)}".strip()


def _word(action):
    words = action.metavar or ("|".join(map(str, action.choices or ())) or action.dest.upper())
    return " ".join(words) if isinstance(words, tuple) else words


def _value(action):
    shapes = {0: "", "?": "[{}]", "*": "[{}…]", "+": "{}…", argparse.REMAINDER: "[{}…]"}
    return shapes.get(action.nargs, "{}").format(_word(action))


def _prose(words):
    """On one line, with what Markdown would take for markup escaped outside code."""
    parts = re.split(r"(`[^`]*`)", " ".join(words.split()))
    return "".join(p if p.startswith("`") else re.sub(r"[*<\[]", r"\\\g<0>", p) for p in parts)


def _code(words):
    words = " ".join(words.split())
    return f"`` {words} ``" if "`" in words else f"`{words}`"


def _row(*cells):
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ.update(scratch_env(home))
        startup.load_django(everything=True)
        PAGE.write_text(page(), "utf-8")
