"""Bytes become text."""

import math
import re

from plaindx.errors import PlaindxError

# A longer list garbles units such as µg/l, and no list garbles German, French and Spanish.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# What no Western word has: a run of accents, as Cyrillic gives; ³ or ¹ between letters, as Polish ł and ą give; or
# øí, as Czech ří gives.
_OTHER_SCRIPT = re.compile(
    rb"[\xc0-\xff]{4}|[\x80-\xff]{6}|\B[\xc0-\xff]{3}\B"
    rb"|[\xb3\xb9](?<=[A-Za-z\xe0-\xff].)(?<!m\xb3)[a-z\xe0-\xff]|\xf8\xed"
)
NAME_THE_ENCODING = "Save it as UTF-8, or name its encoding with --encoding, such as cp1251, cp1250 or shift_jis."


def encoding_of(data: bytes) -> str:
    """The first of UTF-8, UTF-16 and Windows-1252 that fits. Raises PlaindxError if none does."""
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    encoding = min((match.encoding for match in matches), key=_ENCODINGS.index, default=None)
    if encoding is None or (encoding == "cp1252" and _OTHER_SCRIPT.search(data)):
        raise PlaindxError(f"Its encoding is not UTF-8, UTF-16 or Windows-1252. {NAME_THE_ENCODING}")
    return encoding


def decode(data: bytes) -> str:
    """A whole file as text, without its byte order mark."""
    return data.decode("ascii" if data.isascii() else encoding_of(data)).removeprefix("\ufeff")
