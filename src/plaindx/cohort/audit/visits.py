"""A patient's rows, found by their content: they agree far beyond chance in what does not change between visits.

That shows in the groups of a column that repeats, between neighbouring rows, or as exact matches in several columns.
Rows that only lie close together show that there are visits, but not whose they are.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from plaindx.cohort.audit.agreement import SURE, Evidence, Witnesses
from plaindx.cohort.audit.copies import RowHashes
from plaindx.cohort.columns import Category, Column, Rows
from plaindx.errors import PlaindxError, in_words

_FEWEST_GROUPS = 8  # With fewer patients who return, nothing can be told from chance.
_FEWEST_REPEATS = 0.05  # The share of rows that must be repeats, where there is no id.
_FEW_VISITS, _MOST_VISITS = 12, 50  # On average. Larger groups are wards or hospitals, unless they have one age.
_MOST_BY_CHANCE = 0.25  # The share of matching pairs that may be different patients.


class UnknownPatients(PlaindxError):
    """The table seems to have several rows per patient, and does not tell which rows are whose."""

    def __init__(self, columns: Sequence[str]) -> None:
        super().__init__(
            f"Some rows seem to be visits of one patient: rows that agree in {in_words(list(map(repr, columns[:5])))} "
            "share their outcome far more often than different patients would. Which rows are whose cannot be told, "
            "and a model would be tested on patients that it has seen. Name the column that identifies patients with "
            "--patient-id (patient_id under [design] in the study), adding one if need be. If each row is a different "
            "patient, set one_row_each = true under [design]."
        )


class Visits(NamedTuple):
    """`keys` is equal for the rows of one patient, and negative for a row that is alone.

    `columns` is the id alone if `by_id`, and else the columns in which a patient's rows agree.
    """

    keys: Rows
    columns: tuple[str, ...]
    by_id: bool = False


def visits_by_content(witnesses: Witnesses, columns: Mapping[str, Column], ids: Mapping[str, bool]) -> Visits | None:
    """The patients of the whole table, or None if its rows seem to be different patients.

    `columns` holds the witnesses' columns with all their rows. `ids` names those that could be a patient's id, and says
    of each whether it looks like an identifier or a name. Raises UnknownPatients where it cannot be told.
    """
    keys = (codes for name, codes in zip(witnesses.names, witnesses.codes, strict=True) if name in ids)
    if any(_repeats_enough(codes, 0.4) and witnesses.are_matched_sets(codes) for codes in keys):
        return None
    if found := visits_by_id(witnesses, columns, ids):
        return found
    runs = min(_by_runs(witnesses, columns), key=_n_patients, default=None)
    matches, doubt = _by_matches(witnesses, columns)
    if matches and (runs is None or _n_patients(runs) > 1.2 * _n_patients(matches)):
        return matches
    if runs is None and (
        doubt := doubt or _lumpy_ages(witnesses) or _steady_columns(witnesses) or _clustered_columns(witnesses)
    ):
        raise UnknownPatients(doubt)
    return runs


def _n_patients(visits: Visits) -> int:
    return len(np.unique(visits.keys[visits.keys >= 0])) + int((visits.keys < 0).sum())


def keys_of(column: Column) -> Rows:
    """A number from 0 for each distinct value, and -1 for missing."""
    if isinstance(column, Category):
        return column.codes.astype(np.intp) - 1
    numbers = column.numbers
    known, ordered = numbers == numbers, np.sort(numbers)
    is_new = ordered[1:] != ordered[:-1]
    places = known.cumsum() - 1 if is_new.all() else np.unique(numbers, return_inverse=True)[1]
    return np.where(known, places, -1)


def _sizes(groups: Rows) -> Any:
    sizes = np.bincount(groups)[1:]
    return sizes[sizes > 0]


def _repeats_enough(groups: Rows, least_share: float) -> bool:
    sizes = _sizes(groups)
    return bool((sizes > 1).sum() >= _FEWEST_GROUPS and (sizes - 1).sum() >= least_share * len(groups))


def _are_patients(evidence: Evidence, n_fixed: int, groups: Rows) -> bool:
    """Whether groups within which so many measurements stay the same are patients, not wards or matched pairs."""
    if not n_fixed or evidence.are_matched_sets:
        return False
    confirms, agrees, size = evidence.outcome_confirms, evidence.outcome_agrees, _sizes(groups).mean()
    if evidence.ages_agree:  # Matched patients have one age too.
        return n_fixed > 1 or agrees
    if size > _MOST_VISITS or _are_uneven(groups):
        return False
    if evidence.ages_agree is False:
        return n_fixed > 1 and confirms and evidence.outcome_is_fixed
    if not evidence.outcome_is_fixed and evidence.n_unrelated >= max(5, 2 * evidence.n_measured / 3):
        return False  # A code of a diagnosis fixes its tariff, but says nothing of a patient's other measurements.
    mostly_fixed = 2 * n_fixed >= max(4, evidence.n_measured)
    return bool(mostly_fixed or (agrees and (confirms or n_fixed > 1)) or (confirms and size <= _FEW_VISITS))


def _are_uneven(groups: Rows) -> bool:
    """Whether a few large groups hold many of the rows, as common diagnoses or lengths of stay do."""
    sizes = _sizes(groups).astype(np.float64)
    return bool((sizes**2).mean() > 5 * sizes.mean() ** 2)


def visits_by_id(witnesses: Witnesses, columns: Mapping[str, Column], ids: Mapping[str, bool]) -> Visits | None:
    """Of the `ids` whose groups are patients, the one with the fewest. An admission's number has more."""
    found = []
    for place, name in enumerate(witnesses.names):
        groups = witnesses.codes[place]
        if name not in ids or not _repeats_enough(groups, 0):
            continue
        others, pairs = np.arange(len(witnesses.names)) != place, witnesses.pairs(groups)
        if not (witnesses.closeness(pairs.rows[:300], pairs.partner[:300]).value[others] > 0.5).any():
            continue  # A few pairs are enough to clear an ordinary column.
        evidence = Evidence(witnesses, groups)
        measured = witnesses.is_fine & others
        fixed = measured & evidence.contrast.at_least(0.5) & evidence.close.at_least(0.75)
        # A measurement may also be the same at each visit, but then some of its groups hold two patients.
        exact = evidence.same.at_least(0.995, errors=3) & others
        nearly_exact = fixed & evidence.same.at_least(0.75)
        is_pure = bool((exact & fixed).any() or (exact.any() and not nearly_exact.any()))
        if _are_patients(evidence, len(witnesses.independent(np.flatnonzero(fixed).tolist())), groups):
            is_id = ids[name] or (is_pure and evidence.close.value[fixed].max() >= 0.85)
        else:  # No measurement stays the same, so the outcome must, and something else must speak for an id.
            together = np.count_nonzero(np.diff(groups)) < 1.05 * len(_sizes(groups)) and evidence.outcome_confirms
            fits = (
                evidence.outcome_is_fixed and evidence.ages_agree is not False and _sizes(groups).mean() <= _MOST_VISITS
            )
            is_id = fits and (ids[name] or together or evidence.contrast.at_least(0.3)[measured].any())
        if is_id:
            found.append((not is_pure, len(_sizes(groups)), place))
    if not found:
        return None
    name = witnesses.names[min(found)[2]]
    return Visits(keys_of(columns[name]), (name,), by_id=True)


def _by_runs(witnesses: Witnesses, columns: Mapping[str, Column]) -> Iterator[Visits]:
    """For each measurement that often stays the same from row to row, the patients that its runs give."""
    rows = np.arange(witnesses.n_rows - 1)
    stays = witnesses.sameness(rows, rows + 1).at_least(_FEWEST_REPEATS, errors=6) & witnesses.is_fine
    for place in np.flatnonzero(stays & ~witnesses.is_sorted)[:8].tolist():
        codes = witnesses.codes[place]
        groups = np.append(1, np.diff(codes) != 0).cumsum() * (codes != 0)
        if not _repeats_enough(groups, _FEWEST_REPEATS):
            continue
        evidence = Evidence(witnesses, groups)
        # Now and then two neighbouring patients share the measurement, and differ in the rest.
        by_chance = 3 * witnesses.chance[place] * len(_sizes(groups)) / (_sizes(groups) - 1).sum()
        within = np.flatnonzero((np.diff(codes) == 0) & (codes[1:] != 0))
        fixed = (
            witnesses.sameness(within, within + 1).at_least(0.97 - min(by_chance, 0.3), errors=3)
            & ~witnesses.is_outcome
        )
        measured = np.flatnonzero(fixed & witnesses.is_fine & evidence.contrast.at_least(0.7, errors=3)).tolist()
        if place not in measured:
            continue
        if not evidence.outcome_confirms:
            # In a table that is sorted by outcome, a hospital's rows make one run for each. A patient's do not recur.
            everywhere = np.unique(witnesses.codes[fixed], axis=1, return_inverse=True)[1].ravel() + 1
            evidence.outcome_agrees &= Evidence(witnesses, everywhere).outcome_agrees
        if _are_patients(evidence, len(witnesses.independent(measured)), groups):
            names = [witnesses.names[other] for other in np.flatnonzero(fixed)]
            yield Visits(_runs([columns[n] for n in names], [witnesses.names[m] for m in measured]), tuple(names))


def _runs(columns: list[Column], measured: list[str]) -> Rows:
    """A row goes with the one before it if they share one of the `measured` columns, and differ in none."""
    shared, differ = np.zeros((2, len(columns[0].known) - 1), bool)
    for column in columns:
        keys = keys_of(column)
        known = (keys[1:] >= 0) & (keys[:-1] >= 0)
        differ |= known & (keys[1:] != keys[:-1])
        shared |= known & (column.name in measured)
    return np.append(0, (differ | ~shared).cumsum())


def _by_matches(witnesses: Witnesses, columns: Mapping[str, Column]) -> tuple[Visits | None, list[str]]:
    """The patients that exact matches give; and the columns of matches that are telling but too coarse, if any."""
    found: dict[frozenset[int], Visits] = {}
    doubt: list[str] = []
    for first in np.flatnonzero(witnesses.is_fine).tolist():
        places, groups = _matching_columns(witnesses, first)
        if not places or frozenset(places) in found or not _repeats_enough(groups, _FEWEST_REPEATS):
            continue
        evidence, names = Evidence(witnesses, groups), [witnesses.names[place] for place in places]
        measured = witnesses.independent([place for place in places if witnesses.is_fine[place]])
        if not _are_telling(evidence, len(measured), len(places), groups):
            continue
        keys = _matches([columns[name] for name in names], [witnesses.names[place] for place in measured])
        chance = witnesses.chance[[p for p in places if p in measured or not witnesses.is_fine[p]]].prod()
        if (by_chance := _share_by_chance(keys + 1, chance)) <= _MOST_BY_CHANCE:
            found[frozenset(places)] = Visits(keys, tuple(names))
        elif evidence.outcome_confirms and len(measured) == witnesses.is_fine[places].sum():
            # Several measurements that match little more often than chance would have it raise no doubt.
            doubt = doubt or names * (len(measured) == 1 or by_chance < 0.7)
    return min(found.values(), key=_n_patients, default=None), doubt


def _are_telling(evidence: Evidence, n_measured: int, n_columns: int, groups: Rows) -> bool:
    """Whether groups that match in so many columns, of which so many are independent measurements, are patients."""
    if n_measured > 1 and not _are_patients(evidence, n_measured, groups):
        return False
    if not evidence.outcome_confirms:
        often = _sizes(groups).mean() >= 1.5 and bool(evidence.ages_agree)
        return n_measured + often > 2
    # A code of a diagnosis or a ward goes with the outcome too, but not wholly, and with little else.
    is_plausible = evidence.ages_agree is not False and not _are_uneven(groups)
    return n_measured > 1 or (is_plausible and (evidence.outcome_agrees or n_columns > 1))


def _matching_columns(witnesses: Witnesses, first: int) -> tuple[list[int], Rows]:
    """Starting from one measurement, add the column in which the matching rows agree most, while they agree in any.

    Once chance matches are rare, a column that would still split groups changes between visits, and is left out.
    Gives the columns and their groups, and no column if rows that match in the first agree in nothing else.
    """
    places, groups = [first], witnesses.codes[first].astype(np.intp)
    while len((pairs := witnesses.pairs(groups)).rows) >= _FEWEST_GROUPS:
        excess = witnesses.sameness(pairs.rows, pairs.partner, pairs.neighbour)
        if len(places) == 1 and not excess.at_least(0.02, errors=3)[np.arange(len(witnesses.names)) != first].any():
            return [], groups
        # Splitting groups by a column with gaps would part a patient's rows.
        gaps = ((witnesses.codes[:, pairs.rows] == 0) != (witnesses.codes[:, pairs.partner] == 0)).mean(axis=1)
        splits = 1 - witnesses.sameness(pairs.rows, pairs.partner).value * (1 - gaps)
        usable = excess.at_least(0.02) & (
            splits <= 0.02 + 3 * _share_by_chance(groups, witnesses.chance[places].prod())
        )
        usable[places] = False
        if not (usable := usable & ~witnesses.is_outcome).any():
            break
        places.append(int(np.where(usable, splits, np.inf).argmin()))
        codes = witnesses.codes[places[-1]]
        groups = (np.unique(groups * (int(codes.max()) + 1) + codes, return_inverse=True)[1] + 1) * (groups > 0)
    return places, groups


def _share_by_chance(groups: Rows, chance: float) -> float:
    """The share of matching pairs that independent columns would give, if two rows match with this chance."""
    sizes = _sizes(groups).astype(np.float64)
    return float(chance * sizes.sum() ** 2 / max(1, (sizes * (sizes - 1)).sum()))


def _matches(columns: list[Column], measured: list[str]) -> Rows:
    """Equal keys for rows that are equal in these columns. A row with too few measurements matches none."""
    hashes = RowHashes(len(columns[0].known))
    for column in columns:
        hashes.add(column)
    n_known = np.sum([column.known for column in columns if column.name in measured], axis=0)
    return np.where(n_known >= min(2, len(measured)), hashes.groups(), -1)


def _lumpy_ages(witnesses: Witnesses) -> list[str]:
    """An age, and perhaps a sex, in which the outcome jumps from one year to the next: visits that share only those.

    Among different patients the shares of cases and of men change little with a year of age. Where each patient is
    there several times, they vary that many times as much as chance allows.
    """
    two_valued = np.flatnonzero((witnesses.codes.max(axis=1) == 2) & ~witnesses.is_outcome)[:8].tolist()
    for age, outcome in product(np.flatnonzero(witnesses.is_exact_age), witnesses.codes[witnesses.is_outcome]):
        ages, commonest = witnesses.codes[age], np.bincount(outcome, minlength=2)[1:].argmax() + 1
        side = (outcome > 0) * (1 + (outcome == commonest))
        if ((overall := _jumps(ages, side)) ** 2).sum() <= 1.2 * len(overall):
            continue
        if witnesses.is_age[age] and _exceed_chance(overall):
            return [witnesses.names[age]]
        for place in two_valued:
            sex = witnesses.codes[place]
            within = np.append(_jumps(ages * (sex == 1), side), _jumps(ages * (sex == 2), side))
            if _exceed_chance(within, _jumps(ages, sex)):
                return [witnesses.names[age], witnesses.names[place]]
    return []


def _jumps(ranks: Rows, sides: Rows) -> Any:
    """By how many standard errors the share of sides 1 and 2 changes from each rank to the next."""
    table = np.bincount(3 * ranks.astype(np.intp) + sides, minlength=3 * int(ranks.max()) + 3).reshape(-1, 3)[1:, 1:]
    table = table[table.any(axis=1)].astype(np.float64)
    below, above = table[:-1], table[1:]
    both = below + above
    variances = both.prod(axis=1) * below.sum(axis=1) * above.sum(axis=1) / (both.sum(axis=1) - 1)
    changes = below[:, 0] * above[:, 1] - below[:, 1] * above[:, 0]
    # One true step, as at the age of 65, must not decide.
    return np.clip(changes[variances > 0] / np.sqrt(variances[variances > 0]), -3, 3)


def _exceed_chance(*jumps: Any) -> bool:
    """Whether each set of `_jumps` is large and goes up and down, unlike a steep trend; and all together surely are.

    By chance a jump's square is about 1, and its product with the next about -0.5. A sum of n squares has variance 3n.
    """
    zigzag = all((own**2).sum() > 1.3 * len(own) and own[1:] @ own[:-1] < -0.5 * len(own) for own in jumps)
    squares = np.concatenate(jumps) ** 2
    return zigzag and squares.sum() - len(squares) > SURE * np.sqrt(3 * len(squares))


def _steady_columns(witnesses: Witnesses) -> list[str]:
    """Measurements that change little for a few rows and then jump, along with the outcome: visits with no constant."""
    lag = min(max(witnesses.n_rows // 25, 10), 200)
    rows = np.arange(witnesses.n_rows - lag)
    near, far = witnesses.closeness(rows, rows + 1), witnesses.closeness(rows, rows + lag)
    steady = witnesses.is_fine & near.at_least(0.35, errors=6) & (near.value - far.value > 0.3) & ~witnesses.is_sorted
    # One such column may be a sort key in disguise. Several that repeat exactly would have given runs or matches.
    exact = witnesses.is_fine & ~witnesses.is_sorted & witnesses.sameness(rows, rows + 1).at_least(0.35)
    changes_often = (near.value - far.value > 0.3)[witnesses.is_outcome].any()
    enough = len(witnesses.independent(np.flatnonzero(steady).tolist())) > 1 or (
        (exact & steady).any() and changes_often
    )
    ages_agree = not witnesses.is_age.any() or near.at_least(0.35)[witnesses.is_age].any()
    if enough and exact.sum() < 2 and ages_agree and near.at_least(0.3)[witnesses.is_outcome].any():
        return [witnesses.names[place] for place in np.flatnonzero(steady)]
    return []


def _clustered_columns(witnesses: Witnesses) -> list[str]:
    """Measurements in which rows lie in tight clusters that share an outcome: visits in no order, with no constant.

    A true finding makes the fortieth nearest row nearly as good a guide to the outcome as the nearest. A sharp one may
    not, so the nearest row must also foretell measurements that had no part in finding it.
    """
    measured = np.flatnonzero(witnesses.is_fine).tolist()
    if len(measured) < 3:
        return []
    pairs = witnesses.nearest(measured)
    near, contrast = witnesses.closeness(pairs.rows, pairs.partner), witnesses.contrast(pairs)
    if not (contrast.at_least(0.25, errors=4) & (contrast.value > 0.6 * near.value))[witnesses.is_outcome].any():
        return []
    # What is exactly the same may be a hospital's, such as its beds. Exact matches were judged already.
    is_exact, measured = witnesses.sameness(pairs.rows, pairs.partner).at_least(0.25), witnesses.independent(measured)
    foretold = [
        witnesses.names[place]
        for place in measured[-8:] * (len(measured) > 2)
        if not is_exact[place]
        and witnesses.contrast(witnesses.nearest([p for p in measured if p != place])).at_least(0.1, errors=3)[place]
    ]
    return foretold if len(foretold) > 1 else []
