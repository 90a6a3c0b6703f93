"""BIF text becomes blocks. Each keeps its position, so that a fault can name its line."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_STRING = r'"[^"\n]*"'
# Strings and properties are matched so that the // of a web address inside them is no comment.
_COMMENT = re.compile(rf"{_STRING}|\bproperty\s(?:{_STRING}|[^;\n])*+|(//[^\n]*|/\*.*?(?:\*/|(\Z)))", re.DOTALL)
_LETTER = r'[^\s,|;(){}\[\]"]'
_INTERVAL = rf"[(\[](?:{_LETTER}|,)++[)\]]"  # bnlearn leaves bins such as [-2.2_-0.38] and (-0.38_1.5] unquoted.
_TOKEN = re.compile(rf"[\s,|]*+({_STRING}|{_LETTER}++|.|\Z)")
_NAME = re.compile(rf"[\s,|]*+({_STRING}|(?:{_LETTER}|{_INTERVAL})++|.|\Z)")
_PROPERTY = re.compile(rf"(?:{_STRING}|[^;])*+")
_NUMBERS = re.compile(r"[^;(){}]*")
_MARKS = frozenset(["", *';(){}[]"'])


class BifError(Exception):
    def __init__(self, position: int, reason: str) -> None:
        super().__init__(reason)
        self.position = position


@dataclass
class Variable:
    position: int
    name: str
    states: list[str] = field(default_factory=list)
    properties: list[str] = field(default_factory=list)


class Entry(NamedTuple):
    """One statement of a probability block. `kind` is `table`, `default`, or `row` for the parents' states `given`."""

    position: int
    kind: str
    given: list[str]
    values: list[float]


class Probability(NamedTuple):
    position: int
    name: str
    parents: list[str]
    entries: list[Entry]


def without_comments(text: str) -> str:
    """Comments become blanks, so that every position stays the same."""

    def blank(found: re.Match[str]) -> str:
        if found[2] is not None:
            raise BifError(found.start(), "this comment is never closed. End it with */")
        return found[0] if found[1] is None else " " * len(found[0])

    return _COMMENT.sub(blank, text)


class Parser:
    """Reads BIF text token by token. Commas and bars count as blanks, as the format says."""

    def __init__(self, text: str) -> None:
        self.text = without_comments(text)
        self.start = self.end = 0
        self.token = ""

    def blocks(self) -> tuple[list[Variable], list[Probability]]:
        variables, probabilities = [], []
        while self._next():
            if self.token == "variable":
                variables.append(self._variable())
            elif self.token == "probability":
                probabilities.append(self._probability())
            elif self.token == "network":
                self._words("{")
                while self._expect("property", "}") != "}":
                    self._property()
            elif self.token != ";":
                raise self._unexpected("'network', 'variable' or 'probability'")
        return variables, probabilities

    def _variable(self) -> Variable:
        variable = Variable(self.start, self._word())
        self._expect("{")
        while self._expect(*(() if variable.states else ("type",)), "property", "}") != "}":
            if self.token == "type":
                variable.states = self._states()
            else:
                variable.properties.append(self._property())
        if not variable.states:
            raise BifError(variable.position, f"{variable.name!r} has no states. List them under 'type discrete'")
        return variable

    def _states(self) -> list[str]:
        position = self.start
        self._expect("discrete")
        self._expect("[")
        declared = self._word()
        self._expect("]")
        self._expect("{")
        states = self._words("}")
        self._expect(";")
        if declared != str(len(states)):
            raise BifError(
                position, f"{declared} states are declared and {len(states)} listed. Quote a state that has a space"
            )
        if len(set(states)) < len(states):
            raise BifError(position, "a state is listed twice. List each once")
        return states

    def _probability(self) -> Probability:
        position = self.start
        self._expect("(")
        block = Probability(position, self._word(), self._words(")"), [])
        self._expect("{")
        while self._expect("(", "table", "default", "property", "}") != "}":
            if self.token == "property":
                self._property()
            elif self.token == "(":
                block.entries.append(Entry(self.start, "row", self._words(")"), self._numbers()))
            else:
                block.entries.append(Entry(self.start, self.token, [], self._numbers()))
        return block

    def _property(self) -> str:
        return self._statement(_PROPERTY).strip()

    def _numbers(self) -> list[float]:
        position = self.end
        try:
            return list(map(float, self._statement(_NUMBERS).replace(",", " ").split()))
        except ValueError:
            self.end = position
            while _is_number(self._next()):
                pass
            raise self._unexpected("a probability or ';'") from None

    def _statement(self, pattern: re.Pattern[str]) -> str:
        """The text up to the next semicolon."""
        found = pattern.match(self.text, self.end)
        assert found is not None
        if not self.text.startswith(";", found.end()):
            raise BifError(self.start, "a ';' is missing at the end of this statement")
        self.end = found.end() + 1
        return found[0]

    def _word(self) -> str:
        if self._next() in _MARKS:
            raise self._unexpected("a name")
        return self.token.strip('"')

    def _words(self, closing: str) -> list[str]:
        words = []
        while self._next(_NAME) != closing:
            if self.token in _MARKS:
                raise self._unexpected(f"a name or {closing!r}")
            words.append(self.token.strip('"'))
        return words

    def _expect(self, *choices: str) -> str:
        if self._next() not in choices:
            raise self._unexpected(" or ".join(map(repr, choices)))
        return self.token

    def _next(self, pattern: re.Pattern[str] = _TOKEN) -> str:
        """Move to the next token and return it. The end of the file is "", placed just after the last token."""
        found = pattern.match(self.text, self.end)
        assert found is not None
        self.token, self.start, self.end = found[1], found.start(1 if found[1] else 0), found.end()
        return self.token

    def _unexpected(self, wanted: str) -> BifError:
        found = repr(self.token[:40]) if self.token else "the end of the file"
        return BifError(self.start, f"expected {wanted}, but found {found}")


def _is_number(token: str) -> bool:
    try:
        float(token)
    except ValueError:
        return False
    return True
