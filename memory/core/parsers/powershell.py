"""Splits a line of PowerShell into simple commands, in the terms of `sh`. Nothing is run.

It reads cmd.exe's lines well enough too. Backslashes become slashes, a program's name is put in
lower case, and `$env:A = 1` becomes `export A=1`.
"""

import os
import re
from collections.abc import Callable

from memory.core import limits
from memory.core.parsers import cmdlets, shell
from memory.core.parsers.shell import CommandLine, LineReader, SimpleCommand

_SPACE = re.compile(r"(?:[ \t\r]|`\r?\n|--%|(?s:<#.*?(?:#>|\Z))|#[^\n]*)*+")
_REDIRECTION = re.compile(r"[1-6*]?(?:>&|>>?)")
_OPERATOR = re.compile(r"&&|\|\||[;&|)}\n]")
_ASSIGNMENT = re.compile(r"(?:\[[\w.]++\])?\$([\w:{}]++)(?:[\w.\[\]]|, ?\$)*+[ \t]*+\+?=")
_CALL = re.compile(r"&(?!&)|\.(?=[ \t])")
_BARE = re.compile(r"[^ \t\r\n;&|(){}>'\"`]+")
_IN_QUOTES = re.compile(r'[^"`$]+|\$(?!\()')
_SINGLE_QUOTED = re.compile(r"'((?:[^']++|'')*+)('?)")
_HERE_STRING = re.compile(r"""@(['"])[ \t]*+\r?\n(.*?)(?:\r?\n\1@|\Z)""", re.DOTALL)
_CLOSING = {"(": ")", "{": "}"}

_QUOTED = re.compile(r"""'[^']*+'|"[^"]*+\"""")
_ONLY_SH = re.compile(r"<<|\\\n|(?:^|[;&|] *+)(?:export |source |then |do )")
_ONLY_POWERSHELL = re.compile(
    r"\$env:|\$LASTEXITCODE|\(\$\?\)|`\r?\n|@''|[\w.:]\\[\w.*]| -Recurse\b|foreach ?\("
    r"|(?:^|[;|{(=\n]) {0,8}(?:& |\$\w++ *+=|iex\b|(?:"
    + "|".join(cmdlets.VERBS)
    + r")-[a-z]++(?![\w./-]))",
    re.IGNORECASE,
)


def is_likely(line: str) -> bool:
    """Say whether a line is PowerShell, for a tool that runs whichever shell the user has."""
    bare = _QUOTED.sub("''", line[: limits.COMMAND_CHARS])
    return not _ONLY_SH.search(bare) and (os.name == "nt" or bool(_ONLY_POWERSHELL.search(bare)))


def lacked_a_command(output: str) -> bool:
    """Say whether PowerShell did not find a command, which leaves $LASTEXITCODE as it was."""
    return "name of a cmdlet, function," in output or ": CommandNotFoundException" in output


def parse(line: str) -> CommandLine:
    return _PowerShellReader(line).read()


def parser(in_powershell: bool) -> Callable[[str], CommandLine]:
    """Return the function that parses a line of PowerShell, or else of `sh`."""
    return parse if in_powershell else shell.parse


class _PowerShellReader(LineReader):
    def commands(self, closing: str) -> list[SimpleCommand]:
        found, variable, is_text = [SimpleCommand()], "", False
        while self._take(_SPACE) is not None and self._has_more():
            last = found[-1]
            if redirection := self._take(_REDIRECTION):
                self._take(_SPACE)
                last.redirections.append((redirection, self._word()))
            elif not last.words and (assigned := _ASSIGNMENT.match(self.source, self.at)):
                self.at, variable = assigned.end(), assigned[1].strip("{}")
            elif not last.words and self._take(_CALL):
                self._take(_SPACE)
                last.words.append(self._word())
            elif operator := self._take(_OPERATOR):
                if operator == closing:
                    break
                if last != SimpleCommand():
                    _finish(last, variable, is_text=is_text)
                    last.operator, variable, is_text = operator, "", False
                    found.append(SimpleCommand())
            else:
                # Without `&` before it, a quoted name is only a value.
                is_text |= not last.words and self._peek() in "'\"@$" and self._peek(1) != "("
                last.words.append(self._word())
        _finish(found[-1], variable, is_text=is_text)
        return [one for one in found if one != SimpleCommand()]

    def _word(self) -> str:
        if here := _HERE_STRING.match(self.source, self.at):
            self.at = here.end()
            return here[2]
        parts: list[str] = []
        while char := self._peek():
            if char in _CLOSING:
                is_attached = parts and parts[-1].endswith(("$", "@"))
                if parts and not is_attached:
                    break
                parts.append(self._substitution(1, _CLOSING[char]))
                if not is_attached:
                    break
            elif quoted := _SINGLE_QUOTED.match(self.source, self.at):
                self.at = quoted.end()
                self.line.is_plain &= bool(quoted[2])
                parts.append(quoted[1].replace("''", "'"))
            elif char == '"':
                parts.append(self._double_quoted())
            elif char == "`" and self._peek(1) not in ("\r", "\n"):
                parts.append(self._escaped())
            elif bare := self._take(_BARE):
                parts.append(bare)
                if bare.endswith(","):
                    # The items of a list stay one word.
                    self._take(_SPACE)
            else:
                break
        return "".join(parts).replace("\\", "/")

    def _double_quoted(self) -> str:
        parts = []
        self.at += 1
        while (char := self._peek()) and (char != '"' or self._peek(1) == '"'):
            if char in '`"':
                parts.append(self._escaped())
            else:
                parts.append(self._take(_IN_QUOTES) or self._substitution(2, ")"))
        self.line.is_plain &= bool(char)
        self.at += 1
        return "".join(parts)

    def _escaped(self) -> str:
        self.at += 2
        return self._peek(-1)


def _finish(command: SimpleCommand, variable: str, *, is_text: bool) -> None:
    """Put a command that has been read in the terms of `sh`."""
    words = command.words
    if variable.lower().startswith("env:"):
        command.words = ["export", f"{variable[4:].upper()}={' '.join(words)}"]
    elif is_text:
        command.words = ["echo", *words]
    elif words[1:] and words[0].lower() == "return":
        command.words = ["command", *words[1:]]
    elif words:
        command.words = [words[0].lower(), *words[1:]]
        if cmdlet := cmdlets.full_name(words[0]):
            command.spellings = [words, [cmdlet, *words[1:]]]
            command.words = cmdlets.in_sh(cmdlet, words[1:])
