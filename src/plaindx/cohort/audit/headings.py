"""What a column's name says that it holds, by whole words. Those of other languages are translated first."""

import re
from enum import Enum, auto
from functools import lru_cache

from plaindx.cohort.audit.glossary import ENGLISH, UNSPACED, folded

Words = tuple[str, ...]


class Heading(Enum):
    """What a column's name says that it holds."""

    PATIENT_ID = auto()  # patient_id, MRN, Fallnummer
    ID = auto()  # visit_id, drug_id: a key of something, which may be a category
    NUMBERED = auto()  # US_Number, platelet number: an id only if the values agree
    NAME = auto()
    NAMED = auto()  # pupil_name: a person's name only if the values agree
    CONTACT = auto()
    DATE = auto()
    REMARKS = auto()
    AGE = auto()
    MEASURE = auto()
    OTHER = auto()


def word_set(text: str) -> frozenset[str]:
    """The words of a text that parts them by spaces."""
    return frozenset(text.split())


_PERSON = word_set("patient patients pat pt subject subj participant person individual member child proband")
_PATIENT = _PERSON | word_set("record case study hospital chart fall historia dossier")
_STAFF = word_set("doctor physician surgeon nurse clinician consultant attending")
_MAYBE_STAFF = _STAFF | word_set(
    "by dr gp resident fellow registrar intern referrer provider operator reader rater examiner observer assessor "
    "interviewer investigator midwife therapist anaesthetist anesthetist endoscopist sonographer technician staff"
)
_THINGS = word_set(
    "ward site centre center clinic hospital unit batch plate device scanner drug medication diagnosis disease icd "
    "type region county test procedure gene organism event"
)
_TRAITS = word_set(
    "race ethnicity ethnic colour color country nationality language religion state city town county district province "
    "occupation job specialty speciality grade stage class classification score scale month season appearance urine "
    "fracture operation surgery approach technique method position brand manufacturer vaccine implant valve"
)
SITES = word_set("site centre center hospital clinic affiliation")
_NOT_PATIENTS = _MAYBE_STAFF | _THINGS
_PEOPLE = (
    _STAFF
    | _PATIENT - word_set("study hospital record")
    | word_set(
        "first last middle given family maiden full sur nick user mother father parent spouse kin contact guardian "
        "gp provider client s of des der de del du la famille completo"
    )
)
_PAPERS = word_set(
    "accession account insurance passport licence license security serial visit encounter admission sample specimen "
    "registration policy card file reg hosp mr ur"
)
_ID = word_set("id identifier identifiant identificador uid uuid guid pseudonym barcode")
_NUMBER = word_set("number no nr nbr num code key")
_PATIENT_ID = word_set("mrn urn seqn ssn usubjid subjid eid pid ptid nhs nhsno bsn dni nhc cpf kvnr")
_NAME = word_set("name names")
_PERSONAL_NAME = word_set("surname forename fname lname initials")
_CONTACT = word_set(
    "address addr street zip zipcode postcode postal postalcode phone telephone tel cellphone fax email latitude "
    "longitude"
)
_DATE = word_set("date dob dod birthdate birthday datetime timestamp")
_DATED = word_set(
    "born birth admitted admission admit discharged discharge died death onset visit seen diagnosed diagnosis operated "
    "surgery enrolled enrolment enrollment entry randomised randomized start end sampled collected dt"
)
_REMARKS = word_set("comment comments note notes remark remarks narrative freetext text specify")
_AGE = word_set("age")
_MEASURE = word_set(
    "count score index level days weeks months years hours minutes duration time weight height dose cost costs rate "
    "use calls visits since per"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+")
_DOB = re.compile(r"(?<![a-z])d\.?o\.?b(?![a-z])", re.IGNORECASE)
_JOINED = re.compile(r"(.+?)(id|name|nummer|number|nr|no|num|datum|date|adresse|address|time|days?)")
_JOINS = (
    _PATIENT
    | {"nhs"}
    | _PEOPLE - word_set("s of des der de del du la")
    | _PAPERS
    | _CONTACT
    | word_set("geburts aufnahme sterbe op birth dnr")
)


@lru_cache(maxsize=2**14)
def words_of(name: str) -> Words:
    """The words in English and lower case. `PatientID`, `patient_id` and `patientid` give the same two, `Lipid` one."""
    if not name.isascii():
        name = folded(name)
        for word in UNSPACED:
            name = name.replace(word, f" {' '.join(ENGLISH[word])} ")
    words: list[str] = []
    for word in map(str.lower, _WORD.findall(_DOB.sub(" dob ", name).replace("#", " no ").replace("№", " no "))):
        joined = None if word in ENGLISH else _JOINED.fullmatch(word)
        is_joined = joined and (joined[1] in _JOINS or ENGLISH.get(joined[1], [""])[0] in _JOINS)
        for part in joined.groups() if joined and is_joined else (word,):
            words += ENGLISH.get(part, (part,))
    return tuple(words)


@lru_cache(maxsize=2**14)
def heading_of(name: str) -> Heading:
    """What the name alone says. Most names say nothing, which is OTHER."""
    return Heading.MEASURE if name.lower().startswith("nombre de ") else _heading(words_of(name))


@lru_cache(maxsize=256)
def _heading(ordered: Words) -> Heading:
    words = set(ordered)
    if words == {"index"}:
        return Heading.NUMBERED
    if words & _DATE and words & _MEASURE <= {"time", "index"} and not words & _AGE and ordered[-2:] != ("to", "date"):
        return Heading.DATE
    if words & _AGE:
        return Heading.AGE
    if words & _MEASURE or ordered[:2] in (("number", "of"), ("no", "of")):
        return Heading.MEASURE
    if words & _CONTACT or words in ({"e", "mail"}, {"post", "code"}) or ("mobile" in words and words & _NUMBER):
        return Heading.CONTACT
    if words & _PERSONAL_NAME or (len(words) == 1 and words <= _STAFF):
        return Heading.NAME
    if words & _NAME and not words & _THINGS:
        return Heading.NAME if words <= _NAME | _PEOPLE else Heading.NAMED
    return Heading.REMARKS if words & _REMARKS else _kind_of_key(words)


def _kind_of_key(words: set[str]) -> Heading:
    rest = words - _ID - _NUMBER - {"medical", "unique", "de", "del", "du"}
    if rest == {"hospital"} and words & (_ID | {"code"}):
        return Heading.ID
    if rest and rest <= _PATIENT_ID | _PATIENT and (rest != words or rest & _PATIENT_ID):
        return Heading.PATIENT_ID
    if words & _ID:
        return Heading.ID if rest else Heading.PATIENT_ID
    if words & _NUMBER:
        return Heading.ID if rest & _PAPERS else Heading.NUMBERED
    if len(words) == 1 and words <= _PERSON - word_set("child pt"):  # PT is a clotting time.
        return Heading.PATIENT_ID
    return Heading.NUMBERED if words in ({"case"}, {"record"}, {"row"}, {"ref"}) else Heading.OTHER


def patient_rank(name: str) -> int:
    """How surely an identifier or name is the patient's own: from 3, as for `patient_id`, to 0, as for `ward_id`."""
    words, heading = set(words_of(name)), heading_of(name)
    if heading is Heading.PATIENT_ID:
        return 3 if words & (_PERSON | _PATIENT_ID) else 2
    if heading is Heading.NAME:
        return int(words <= _NAME | _PERSON | {"full", "s"})
    return 0 if words & _NOT_PATIENTS else 3 if heading is Heading.ID and words & _PERSON else 1


def is_part_of_a_name(name: str) -> bool:
    """Whether the column holds first names, surnames or the like, which different patients share."""
    return heading_of(name) is Heading.NAME and not patient_rank(name)


def names_staff(name: str) -> bool:
    """Whether the column may say who saw or sent the patient, as `Resident` or `Seen_by` do."""
    return any(word in _MAYBE_STAFF or word.endswith(("ologist", "ician")) for word in words_of(name))


def names_a_site(name: str) -> bool:
    """Whether the column may say in which hospital, cohort or arm the patient was enrolled."""
    return not (SITES | {"cohort", "study", "arm", "group", "source"}).isdisjoint(words_of(name))


def names_a_thing(name: str) -> bool:
    """Whether the column holds places, diseases or the like, whose names may also be people's."""
    return not (_THINGS | _TRAITS).isdisjoint(words_of(name))


def names_a_moment(name: str) -> bool:
    """Whether the heading could be that of a date, as `Admitted` could and `admission wbc` could not."""
    words = set(words_of(name))
    return bool(words & _DATED) and words <= _DATED | word_set("on at of de day time first last hospital icu study")
