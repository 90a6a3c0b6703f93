"""What a column's heading and levels say about when it becomes known: before a diagnosis, or only afterwards."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple, Self

from plaindx.cohort.audit.headings import Words, word_set, words_of
from plaindx.cohort.columns import Category, Column
from plaindx.cohort.outcome import means_death
from plaindx.levels import level_key

_TIME = word_set("time times days day weeks wks months month mo mos mths years yrs duration period")
_FOLLOWED = word_set("followup follow followed fu fup survival surv os pfs dfs rfs efs dss ttp observation censoring")
_EVENTS = word_set(
    "death died dead deceased mortality survival survived surv alive recurrence recurred relapse relapsed readmission "
    "readmitted outcome censor censored"
)
_ENDS = _EVENTS | word_set("event progression recovery failure last discharge end")
_STAY = word_set("stay slos charges cost costs totcst totmcst discharged disposition")
_WITH_LOS = _TIME | word_set("los icu hospital hosp total ed")  # Among other words, "los" is Spanish.
_WITH_DISCHARGE = _TIME | word_set("status destination location to at on home diagnosis")  # Else it may be a symptom.
_AFTERWARDS = word_set("postop postoperative followup complication complications autopsy dnr")
_CARE = word_set(
    "treatment treated therapy management surgery operation operated histology pathology severity discharge "
    "anticoagulated anticoagulation antibiotics thrombolysis thrombolysed transfusion transfused procedure intervention"
)
_FILLERS = word_set(
    "group type of kind given received started prescribed performed done result binar binary final surgical"
)
# With one of these, the heading speaks of the past, of someone else, of a forecast or of something else altogether.
_NOT_LATER = word_set(
    "prior previous past history hx fh family mother father parent parents sibling spouse pre preop before baseline "
    "since risk predicted expected probability score space cell diabetes diabetic pregnancy "
    "nipple vaginal urethral penile ear nasal eye wound purulent"
)
_PROGNOSES = (
    _EVENTS | _STAY | _AFTERWARDS | word_set("response responder cured success remission event status rel recur")
)
_PLACEHOLDERS = word_set("var variable col column field feature attribute unnamed tt tm dur len")
_OF_THE_STUDY = word_set("in on under at study trial observed obs total elapsed")
_IN_HOSPITAL = word_set("icu hospital hosp inpatient ventilator ventilation vent bed")
_UNIT = "(time|days|months?|mos?|years|yrs)"
_RUN_TOGETHER = re.compile(
    rf"(os|pfs|dfs|rfs|fup?|followup|surv|survival|obs|cens|event|death|person|patient){_UNIT}"
    rf"|(t|{_UNIT})(to)?(death|event|fup?|followup|relapse|recurrence)|tstop|pyears|pyrs|lenfol|survt|last(contact|seen)(day|days|time)"
)
_SHORT_FOR_TIME = word_set("os fu fup tte ttd rtime stop")
_LATER_LEVEL = re.compile(r"follow.?up|\bdischarged\b|\bpost.?op")

Timing = Literal["follow-up time", "stay", "later", "perhaps follow-up", "perhaps later"]


class Question(NamedTuple):
    """What the targets' headings and levels say about when the prediction is made."""

    any_prognosis: bool
    all_prognoses: bool
    after_discharge: bool  # Readmission is predicted on the day of discharge, when the stay is known.

    @classmethod
    def of(cls, targets: list[Column]) -> Self:
        prognoses = list(map(_is_prognosis, targets))
        readmissions = (any(word.startswith("readm") for word in words_of(target.name)) for target in targets)
        return cls(any(prognoses), all(prognoses), all(readmissions))


def timing(column: Column, question: Question) -> Timing | None:
    """Whether the column seems to come after the targets, by its heading and levels alone. None if nothing says so.

    A "stay" is a number that grows with the time in hospital, such as a cost. "perhaps" needs support from the data.
    """
    levels = column.levels[:50] if isinstance(column, Category) else ()
    texts = tuple(level for level in levels if isinstance(level, str))
    return _timing(words_of(column.name), texts, not texts and len(levels) != 2, question)


@lru_cache(maxsize=256)
def _timing(ordered: Words, levels: tuple[str, ...], is_number: bool, question: Question) -> Timing | None:
    """The same by a heading's words, which the numbered columns of a wide table share."""
    words, after_discharge = set(ordered), question.after_discharge
    if is_number and _is_follow_up_time(ordered):
        return "follow-up time"
    if words & _NOT_LATER or ("age" in words and not words & _EVENTS):
        return None
    days_inside = (
        words & {"days", "duration"}
        and words & _IN_HOSPITAL
        and words <= _TIME | _IN_HOSPITAL | {"in", "on", "of", "free"}
    )
    is_stay = words & _STAY or days_inside or ("los" in words and words <= _WITH_LOS)
    if not after_discharge and (is_stay or ("discharge" in words and words & _WITH_DISCHARGE)):
        return "stay" if is_number and is_stay else "later"
    if words & _EVENTS or (words & _AFTERWARDS and not after_discharge) or any(map(means_death, levels)):
        return "later"
    if any(pair <= words for pair in ({"follow", "up"}, {"post", "op"}, {"final", "diagnosis"}, {"vital", "status"})):
        return "later"
    if is_number and _is_follow_up_time(ordered, bare=True):
        if question.any_prognosis:
            return "follow-up time"
        return "perhaps follow-up" if "time" in words else "perhaps later"
    # Treatment follows a diagnosis, but comes before a prognosis.
    is_care = words & _CARE and words <= _CARE | _FILLERS and not question.all_prognoses
    return "perhaps later" if is_care or any(_LATER_LEVEL.search(level_key(level)) for level in levels) else None


def may_name_a_time(name: str, question: Question) -> bool:
    """Whether the heading leaves open that the column is a follow-up time: it names a time, and not of what.

    `rectime` does, and `exercise time` does not. For a prognosis, so does one that says nothing, such as `T2`.
    """
    words = words_of(name)
    times = [word for word in words if word in _TIME or re.fullmatch(".{1,3}time", word)]
    others = [word for word in words if word not in times]
    if times:
        return all(len(word) == 1 or word in _PLACEHOLDERS or word in _OF_THE_STUDY for word in others)
    return question.any_prognosis and len(words) <= 1 and all(len(word) == 1 or word in _PLACEHOLDERS for word in words)


def _is_prognosis(target: Column) -> bool:
    levels = target.levels if isinstance(target, Category) else ()
    return bool(_PROGNOSES.intersection(words_of(target.name))) or any(map(means_death, levels))


def is_follow_up_time(name: str, *, bare: bool = False) -> bool:
    """Whether the heading names a follow-up or survival time: `futime`, `OS_months`, `days to death`.

    With `bare`, a heading that names only a time, such as `time` or `days`, counts too.
    """
    return _is_follow_up_time(words_of(name), bare)


def _is_follow_up_time(ordered: Words, bare: bool = False) -> bool:
    words = set(ordered)
    if words & _NOT_LATER:
        return False
    if _RUN_TOGETHER.fullmatch("".join(ordered)):
        return True
    if words & _TIME and (words & (_FOLLOWED | _EVENTS) or (words & {"to", "until"} and words & _ENDS)):
        return True
    if words & word_set("followup survival pfs dfs rfs") and words <= _FOLLOWED | word_set("overall total d m y"):
        return True
    only_time = words & {"time", "days", "weeks", "months"} and words <= _TIME | {"in", "d", "t"} and "day" not in words
    return words == {"follow", "up"} or (bare and bool(only_time or (len(words) == 1 and words <= _SHORT_FOR_TIME)))


def is_event(name: str) -> bool:
    """Whether the heading could be that of a column which says how follow-up ended."""
    words = set(words_of(name))
    is_status = words & (_EVENTS | {"event", "cens", "fstat", "fustat", "status"}) or (words and words <= _FOLLOWED)
    about_else = "status" in words and not words <= _EVENTS | _FOLLOWED | {"status", "vital", "event"}
    return bool(is_status) and not about_else and not words & (_NOT_LATER | _TIME)
