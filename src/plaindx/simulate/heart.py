"""A simulated cohort with the 25 attributes of Ordonez (2006), Table 1, and his study of them.

Risk factors raise a hidden plaque burden, the burden narrows the four arteries, and a narrow artery starves the
regions of the heart that it feeds. The effects are invented: plausible in direction, and no evidence of anything.
"""

from typing import Any

import numpy as np
import polars as pl

from plaindx.counting.tasks import run
from plaindx.errors import PlaindxError
from plaindx.study import Study

ARTERIES = ("LM", "LAD", "LCX", "RCA")
# The share of each region's blood that comes from LAD, LCX and RCA.
_SUPPLY = {
    "AL": (0.6, 0.4, 0.0),
    "AS": (1.0, 0.0, 0.0),
    "SA": (0.9, 0.0, 0.1),
    "SI": (0.4, 0.0, 0.6),
    "IS": (0.1, 0.0, 0.9),
    "IL": (0.0, 0.4, 0.6),
    "LI": (0.0, 0.8, 0.2),
    "LA": (0.2, 0.8, 0.0),
    "AP": (0.7, 0.1, 0.2),
}
# Each risk factor's log odds at age 60, its rise per decade, and what it adds to the plaque burden.
_RISKS = {
    "HTA": (0.0, 0.4, 0.45),
    "DIAB": (-1.2, 0.2, 0.9),
    "HYPLD": (-0.3, 0.1, 0.45),
    "FHCAD": (-0.7, -0.1, 0.4),
    "SMOKE": (-0.6, -0.3, 0.65),
}
# Each earlier event's log odds at an average burden, and its rise with the burden.
_EVENTS = {"CLAUDI": (-2.4, 0.8), "PANGIO": (-1.0, 0.7), "PSTROKE": (-2.8, 0.6), "PCARSUR": (-3.3, 0.9)}
# Each artery's log odds of narrowing at an average burden, and its rise with the burden.
_NARROWING = {"LM": (-2.2, 0.65), "LAD": (-0.25, 1.0), "LCX": (-0.75, 1.0), "RCA": (-0.55, 1.0)}
_UNITS = {"AGE": "years", "CHOL": "mg/dl", **dict.fromkeys(("LM", "LAD", "LCX", "RCA"), "%")}
_LABELS = {
    "AGE": "Age",
    "LM": "Left main stenosis",
    "LAD": "Left anterior descending stenosis",
    "LCX": "Left circumflex stenosis",
    "RCA": "Right coronary stenosis",
    "AL": "Antero-lateral perfusion defect",
    "AS": "Antero-septal perfusion defect",
    "SA": "Septo-anterior perfusion defect",
    "SI": "Septo-inferior perfusion defect",
    "IS": "Infero-septal perfusion defect",
    "IL": "Infero-lateral perfusion defect",
    "LI": "Latero-inferior perfusion defect",
    "LA": "Latero-anterior perfusion defect",
    "AP": "Apical perfusion defect",
    "SEX": "Sex",
    "HTA": "Hypertension",
    "DIAB": "Diabetes",
    "HYPLD": "Hyperlipidaemia",
    "FHCAD": "Family history of coronary disease",
    "SMOKE": "Smoker",
    "CLAUDI": "Claudication",
    "PANGIO": "Previous angina",
    "PSTROKE": "Previous stroke",
    "PCARSUR": "Previous carotid surgery",
    "CHOL": "Cholesterol",
}
_BATCH = 100_000


def heart_cohort(n_patients: int = 655, seed: int = 0) -> pl.DataFrame:
    """`n_patients` simulated patients, a row each. The same `seed` draws the same ones.

    Stenosis is in steps of 5%, perfusion defects run from -1 to 1, and risk factors are text.
    """
    if n_patients < 1:
        raise PlaindxError(f"n_patients must be 1 or more, not {n_patients}.")
    batches = [(start, min(_BATCH, n_patients - start)) for start in range(0, n_patients, _BATCH)]
    return pl.concat(run(_batch, seed, batches), rechunk=True)


def heart_study() -> Study:
    """The paper's cuts, negations, thresholds, and goals with the groups of its Table 1."""
    columns: dict[str, dict[str, Any]] = {name: {"label": label} for name, label in _LABELS.items()}
    for name, unit in _UNITS.items():
        columns[name]["unit"] = unit
    columns["AGE"]["cuts"], columns["CHOL"]["cuts"] = [40, 60], [200, 250]
    for name in ARTERIES:
        cuts = [30, 50] if name == "LM" else [50, 70]
        columns[name] |= {"role": "target", "cuts": cuts, "range": [0, 100], "negate": True}
    for name in _SUPPLY:
        columns[name] |= {"cuts": [0.2], "group": "perfusion"}
    thresholds = {"max_items": 4, "min_support": 0.01, "min_confidence": 0.7, "min_lift": 1.2}
    goals = {"healthy": _goal("<", "no") | {"groups": _healthy_groups()}, "diseased": _goal(">=", "yes")}
    return Study.from_dict({"columns": columns, "rules": thresholds | {"goals": goals}})


def _goal(side: str, answer: str) -> dict[str, Any]:
    arteries = {name: f"{side} {30 if name == 'LM' else 50}" for name in ARTERIES}
    return {"keep": arteries | {"perfusion": f"{side} 0.2"} | dict.fromkeys((*_RISKS, *_EVENTS), answer)}


def _healthy_groups() -> dict[str, list[str]]:
    return {
        "perfusion": list(_SUPPLY),
        "risks": ["HTA", "DIAB", "HYPLD", "FHCAD", "CLAUDI"],
        "history": ["PANGIO", "PSTROKE", "PCARSUR"],
    }


def _batch(seed: int, batch: tuple[int, int]) -> pl.DataFrame:
    start, size = batch
    random = np.random.default_rng((seed, start))
    age = np.clip(np.rint(random.normal(59, 12, size)), 25, 92)
    male = random.random(size) < 0.58
    decades = (age - 60) / 10
    answers = {name: _happens(random, odds + rise * decades) for name, (odds, rise, _) in _RISKS.items()}
    cholesterol = np.clip(np.rint(random.normal(195 + 42 * answers["HYPLD"], 33)), 100, 420)
    burden = 0.5 * decades + 0.6 * male + (cholesterol - 213) / 120 + random.normal(-1.3, 0.7, size)
    burden += sum(effect * answers[name] for name, (_, _, effect) in _RISKS.items())
    answers |= {name: _happens(random, odds + rise * burden) for name, (odds, rise) in _EVENTS.items()}
    stenosis = {name: _stenosis(random, odds + rise * burden) for name, (odds, rise) in _NARROWING.items()}
    numbers = {name: values.astype(np.int64) for name, values in (stenosis | {"AGE": age, "CHOL": cholesterol}).items()}
    texts = {name: _text(answer, "no", "yes") for name, answer in answers.items()} | {"SEX": _text(male, "F", "M")}
    return pl.DataFrame(numbers | texts | _perfusion(random, stenosis)).select(*_LABELS)


def _happens(random: np.random.Generator, log_odds: Any) -> Any:
    return random.random(len(log_odds)) * (1 + np.exp(-log_odds)) < 1


def _stenosis(random: np.random.Generator, log_odds: Any) -> Any:
    return 5 * np.rint(20 / (1 + np.exp(-random.normal(log_odds, 0.9))))


def _perfusion(random: np.random.Generator, stenosis: dict[str, Any]) -> dict[str, Any]:
    """Each region's perfusion defect. It stays near 0 until an artery that feeds the region is about half closed."""
    starved = [1 / (1 + np.exp((60 - stenosis[name]) / 9)) for name in ARTERIES[1:]]
    defects = {name: sum(s * lack for s, lack in zip(shares, starved, strict=True)) for name, shares in _SUPPLY.items()}
    return {name: np.clip(random.normal(0.36 * d, 0.15), -1, 1).round(2) + 0.0 for name, d in defects.items()}


def _text(answers: Any, no: str, yes: str) -> pl.Series:
    return pl.Series([no, yes]).gather(answers.astype(np.uint32))
