"""Any label becomes a word that other tools accept, and a property keeps the original."""

import json
import re
import unicodedata
from collections.abc import Sequence
from itertools import count
from urllib.parse import quote, unquote

from plaindx.cohort.feature import Feature

_KEYWORDS = frozenset(["network", "variable", "probability", "property", "type", "discrete", "default", "table"])
_SIGNS = {"<=": " le ", ">=": " ge ", "≤": " le ", "≥": " ge ", "<": " lt ", ">": " gt ", "+": " plus "}
_ORIGINAL = re.compile(r'plaindx\s*=\s*"(.*)"')


def node_words(nodes: Sequence[Feature]) -> list[str]:
    names = [node.name for node in nodes]
    return _distinct(names, list(map(_word, names)))


def state_words(node: Feature) -> list[str]:
    """The states' names in the file. A node of one state gets a second, `never`, since pyAgrum refuses it otherwise."""
    names = node.state_names + ["never"] * (node.n_states == 1)
    return _distinct(names, [name if re.fullmatch("[0-9]{1,9}", name) else _word(name) for name in names])


def original_property(node: Feature) -> str:
    """The node as JSON, in percent-encoding: BIF has no escape for a quote or a semicolon."""
    text = json.dumps(node.to_dict(), separators=(",", ":"))
    return f'plaindx = "{quote(text, safe=" :")}"'


def original_node(properties: Sequence[str], states: Sequence[str]) -> Feature | None:
    """The node that `original_property` kept. Raises ValueError if that does not describe these states."""
    if not (found := next(filter(None, map(_ORIGINAL.fullmatch, properties)), None)):
        return None
    try:
        node = Feature.from_dict(json.loads(unquote(found[1])))
    except (KeyError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError("the property is damaged") from error
    if state_words(node) != list(states):
        raise ValueError("the states were changed")
    return node


def _word(label: str) -> str:
    label = re.sub(r"(?<![\w.])-(?=[0-9.]|$)", " minus ", label)
    label = re.sub("|".join(map(re.escape, _SIGNS)), lambda sign: _SIGNS[sign[0]], label)
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
    word = "_".join(re.findall(r"\w+(?:[.-]\w+)*", plain))
    return word if re.match("[A-Za-z_]", word) and word not in _KEYWORDS else f"x{word}"


def _distinct(labels: list[str], words: list[str]) -> list[str]:
    """Make the `words` distinct by numbering repeats. One that equals its own label is the first to stay as it is."""
    reserved, taken, result = set(words), set(), list(words)
    numbers = count(2)
    for place in sorted(range(len(words)), key=lambda place: words[place] != labels[place]):
        if words[place] in taken:
            candidates = (f"{_word(words[place])}_{number}" for number in numbers)
            result[place] = next(word for word in candidates if word not in reserved)
        taken.add(words[place])
    return result
