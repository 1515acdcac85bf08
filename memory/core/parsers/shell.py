"""Splits a shell command line into simple commands, in one pass. Nothing is run."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from memory.core import limits

_SPACE = re.compile(r"(?:[ \t\r]|\\\n)*")
_REDIRECTION = re.compile(r"\d?(?:<<<|<<-?|&>>?|[<>]&|>>|>\||<>|[<>](?!\())")
_OPERATOR = re.compile(r"&&|\|\||\|&|[;&|()\n]")
_BARE = re.compile(r"[^ \t\r\n;&|()<>'\"\\$`]+")
_IN_QUOTES = re.compile(r"[^\"\\$`]+")
_REST_OF_LINE = re.compile(r"[^\n]*")
_ENDS_WORD = " \t\r\n;&|()<>"


@dataclass
class SimpleCommand:
    """One command: its words without their quotes, and what joins it to the next."""

    words: list[str] = field(default_factory=list)
    # Each operator with its target. For a here-document, the target is the document's text.
    redirections: list[tuple[str, str]] = field(default_factory=list)
    operator: str = ""
    # For one of PowerShell's cmdlets: as typed, and under its full name.
    spellings: list[list[str]] = field(default_factory=list)


@dataclass
class CommandLine:
    """The simple commands of one command line."""

    commands: list[SimpleCommand] = field(default_factory=list)
    # The commands inside `$(…)`, `<(…)` and backticks.
    substituted: list[SimpleCommand] = field(default_factory=list)
    # False if it has a comment or an open quote, or was too long or too deep to read in full.
    is_plain: bool = True


def parse(line: str) -> CommandLine:
    return _ShellReader(line).read()


class LineReader(ABC):
    """Reads one command line from left to right, within the limits on its size and depth."""

    def __init__(self, line: str) -> None:
        self.source, self.at, self.depth, self.tokens = line[: limits.COMMAND_CHARS], 0, 0, 0
        self.line = CommandLine(is_plain=len(line) <= limits.COMMAND_CHARS)

    def read(self) -> CommandLine:
        self.line.commands = self.commands("")
        return self.line

    @abstractmethod
    def commands(self, closing: str) -> list[SimpleCommand]:
        """Read commands up to and including the `closing` character, or else to the end."""

    def _has_more(self) -> bool:
        """Return whether there is another token to read, and count it."""
        self.tokens += self.at < len(self.source)
        if self.tokens > limits.COMMAND_TOKENS:
            self.at, self.line.is_plain = len(self.source), False
        return self.at < len(self.source)

    def _substitution(self, opening: int, closing: str) -> str:
        start, self.at = self.at, self.at + opening
        if self.depth < limits.COMMAND_DEPTH:
            self.depth += 1
            inner = self.commands(closing)
            self.line.substituted += inner
            self.depth -= 1
        else:
            self.line.is_plain = False
        return self.source[start : self.at]

    def _take(self, pattern: re.Pattern[str]) -> str | None:
        if match := pattern.match(self.source, self.at):
            self.at = match.end()
        return match[0] if match else None

    def _peek(self, ahead: int = 0) -> str:
        return self.source[self.at + ahead : self.at + ahead + 1]


class _ShellReader(LineReader):
    def commands(self, closing: str) -> list[SimpleCommand]:
        found, opened, documents = [SimpleCommand()], 0, list[tuple[SimpleCommand, str]]()
        while self._take(_SPACE) is not None and self._has_more():
            if self.source[self.at] == closing and not opened:
                self.at += 1
                break
            if self.source[self.at] == "#":
                self.line.is_plain = False
                self._take(_REST_OF_LINE)
            elif redirection := self._take(_REDIRECTION):
                self._take(_SPACE)
                if redirection.endswith(("<<", "<<-")) and not redirection.endswith("<<<"):
                    documents.append((found[-1], self._word(closing)))
                else:
                    found[-1].redirections.append((redirection, self._word(closing)))
            elif operator := self._take(_OPERATOR):
                opened = max(opened + (operator == "(") - (operator == ")"), 0)
                if operator == "\n":
                    self._read_documents(documents)
                if operator != "\n" or found[-1] != SimpleCommand():
                    found[-1].operator = operator
                    found.append(SimpleCommand())
            else:
                found[-1].words.append(self._word(closing))
        return found

    def _word(self, closing: str) -> str:
        parts = []
        while char := self._peek():
            if char in "<>" and self._peek(1) == "(":
                parts.append(self._substitution(2, ")"))
            elif char in _ENDS_WORD or char == closing:
                break
            elif char == "'" or (char == "$" and self._peek(1) == "'"):
                self.at += 1 + (char == "$")
                parts.append(self._single_quoted(has_escapes=char == "$"))
            elif char == '"':
                parts.append(self._double_quoted())
            else:
                parts.append(self._take(_BARE) or self._special(in_quotes=False))
        return "".join(parts)

    def _single_quoted(self, *, has_escapes: bool) -> str:
        start = self.at
        while (end := self.source.find("'", self.at)) >= 0:
            self.at = end + 1
            if not (has_escapes and self.source[end - 1] == "\\"):
                return self.source[start:end]
        self.at, self.line.is_plain = len(self.source), False
        return self.source[start:]

    def _double_quoted(self) -> str:
        parts = []
        self.at += 1
        while self._peek() not in ('"', ""):
            parts.append(self._take(_IN_QUOTES) or self._special(in_quotes=True))
        self.line.is_plain &= self._peek() == '"'
        self.at += 1
        return "".join(parts)

    def _special(self, *, in_quotes: bool) -> str:
        """Read what starts with a backslash, a backtick or a dollar sign."""
        char, following = self._peek(), self._peek(1)
        if char == "`":
            return self._substitution(1, "`")
        if char == "$" and following == "(":
            return self._substitution(2, ")")
        if char == "\\" and (not in_quotes or following in '"\\$`\n'):
            self.at += 2
            return following.strip("\n")
        self.at += 1
        return char

    def _read_documents(self, documents: list[tuple[SimpleCommand, str]]) -> None:
        for command, delimiter in documents:
            lines = []
            while self.at < len(self.source):
                lines.append(self._take(_REST_OF_LINE) or "")
                self.at += 1
                if lines[-1].strip() == delimiter:
                    lines.pop()
                    break
            command.redirections.append(("<<", "\n".join(lines)))
        documents.clear()
