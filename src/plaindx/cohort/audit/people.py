"""Whether the levels of a category are people's names, in any script."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from plaindx.cohort.audit.glossary import folded
from plaindx.cohort.audit.headings import names_a_thing, names_staff, word_set

_TITLE = re.compile(
    r"(dr|dra|dott|prof|mr|mrs|ms|mme|sra?|herr|frau|д-р|доктор)[. ]+\w{2}|.+(先生|医生|医师|医師)$", re.I
)
# As in "SMITH, J", "Smith J." and "j.smith".
_WITH_INITIAL = re.compile(r"[^\W\d_]{3,}(, ?[^\W\d_]\.?| [^\W\d_]\.)( ?[^\W\d_]\.?)?|([^\W\d_]\. ?){1,2}[^\W\d_]{3,}")
_WORD = re.compile(r"[^\W\d_]+")
_ROMAN = re.compile(r"[ivx]+[abc]?")
_PLAIN = re.compile(r"[^\d/<>=+%:]{2,50}")
_ASSIGNMENT, _QUOTED = re.compile(r"\n    (\w+)[ :]"), re.compile(r'"([^"\n]+)"')
# Names that are more often ordinary words in a table of patients.
_ORDINARY = word_set(
    "white black brown green red blue grey gray clear colon kidney brain back hand foot head neck north south east "
    "west urban ward low high long short small large general other none left right non van der del april may june "
    "august farmer baker cook nurse doctor junior senior home yes male "
    "winter summer autumn spring english french german christian amber rose pink dark light sharp strong young"
)


def are_people(texts: list[str], heading: str) -> bool:
    """Whether most of these levels, under this heading, are names of patients or of staff."""
    if 2 * sum(bool(_TITLE.match(text)) for text in texts) > len(texts):
        return True
    if 2 * sum(bool(_WITH_INITIAL.fullmatch(text)) for text in texts) > len(texts) and _has_several_names(texts):
        return True
    plain = [text for text in texts if _PLAIN.fullmatch(text)]
    is_staff = names_staff(heading)
    if 2 * len(plain) <= len(texts) or (names_a_thing(heading) and not is_staff):
        return False
    words = [[w for w in _WORD.findall(folded(text).casefold()) if w not in _ORDINARY] for text in plain]
    is_capitalised = 2 * sum(not text[0].islower() for text in plain) > len(plain)
    # Loading the lists of names takes a moment, so they are consulted only for likely columns.
    if not (is_staff or len(texts) > (2 if is_capitalised else 5)) or not any(words):
        return False
    # The grades of a scale, such as Clark I to Clark IV, have one name between them.
    n_names = len(
        {tuple(word for word in own if _is_a_name(word) and not _ROMAN.fullmatch(word)) for own in words} - {()}
    )
    if is_staff:
        return n_names >= 0.3 * len(texts)
    return n_names >= max(3, (0.5 if is_capitalised else 0.8) * len(texts))


def _has_several_names(texts: list[str]) -> bool:
    """Whether there are two known names, and one for every second level. "E. coli" and "S. aureus" have none."""
    words = {word for text in texts for word in _WORD.findall(folded(text).casefold())}
    return sum(map(_is_a_name, words)) >= max(2, len(texts) / 2)


def _is_a_name(word: str) -> bool:
    if word[0] < "\u2e80":
        return len(word) > 2 and word in _known_names()
    # Chinese, Japanese and Korean names are written without a space, the family name first.
    names = _known_names()
    return len(word) <= 5 and (word[:2] in names or (len(word) <= 3 and word[0] in _known_names("last")))


@cache
def _known_names(kind: str = "") -> frozenset[str]:
    """Given names and surnames, or only those of one `kind`, from the lists that Faker keeps for its locales.

    Its files are read as text, because importing Faker loads all its other data too, and takes half a second.
    """
    package = find_spec("faker")
    assert package is not None and package.origin is not None
    names: list[str] = []
    for path in Path(package.origin).parent.glob("providers/person/*/__init__.py"):
        parts = _ASSIGNMENT.split(path.read_text("utf-8"))
        for key, listed in zip(parts[1::2], parts[2::2], strict=True):
            if "name" in key and kind in key:
                names += _QUOTED.findall(listed)
    return frozenset(folded("\n".join(names)).casefold().split("\n"))
