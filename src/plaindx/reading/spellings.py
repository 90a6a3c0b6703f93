"""The ways in which people write that there is no value."""

import re
from functools import lru_cache

PADDING = " \t\r\n\0\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"

# These say that nothing is known. `None`, `-`, `not done` and `refused` are findings in a column of text.
_NOTHING_KNOWN = re.compile(
    r"""[(\[<]?(
        n/?a | n\.\ ?a\.? | nan | nat | null | \\n | \?+ | \. | missing | unknown | unk | no\ data | k\.\ ?a\.?
        | not[ _](recorded|collected|assessed|available|reported|measured|documented|known|stated)(\ in\ database)?
        | \#[¡¿]?[^\W\d][\w/.]{1,15}[!?] | \#{3,}  # A spreadsheet's errors, in any language.
        | \#(n/?[abdv]|n\.[av]\.|i/t|yok|brak|н/д|δ/υ|hiányzik|není_k_dispozici)
    )[)\]>]?""",
    re.VERBOSE | re.IGNORECASE,
)
_NO_NUMBER = re.compile(
    r"[-–—_.*/]+|\.[a-z]|n[./]? ?[adkr]\.?|not (done|applicable|performed|tested)|[-+]?inf(inity)?"
    r"|pending|awaited|tb[cd]|cancell?ed|qns|insufficient( sample)?|no (sample|result)",
    re.IGNORECASE,
)
_UNDETECTED = re.compile(
    r"neg(ative?)?\.?|(un|non.?|not )detect(able|ed)|bdl|blq|(< ?|below )(lo[dq]|lloq|dl|detection( limit)?)",
    re.IGNORECASE,
)
# A PCR's cycle threshold and a culture's time to positivity are highest where there is least to find.
_FALLS_WITH_THE_AMOUNT = re.compile(r"(?<![a-z])(c[tq]|ttp|days)(?![a-z])|cycle|time", re.IGNORECASE)
# Among names and identifiers, only what software writes is missing: Nan and Null are names.
SOFTWARE_MISSING = frozenset(["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?", "."])


def is_missing(text: str) -> bool:
    """Whether unpadded text is missing in a column of any kind. `Na` is sodium, and `Nan` and `Nat` are names."""
    return not text or (_NOTHING_KNOWN.fullmatch(text) is not None and text not in ("Na", "Nan", "Nat"))


@lru_cache(maxsize=4096)
def is_missing_number(text: str) -> bool:
    """Whether unpadded text is missing among numbers or dates."""
    return is_missing(text) or _NO_NUMBER.fullmatch(text) is not None


def means_zero(text: str, heading: str) -> bool:
    """Whether unpadded text among the measurements under this heading says that there was too little to measure."""
    return bool(_UNDETECTED.fullmatch(text) and not _FALLS_WITH_THE_AMOUNT.search(heading))
