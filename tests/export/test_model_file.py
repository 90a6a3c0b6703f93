import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import plaindx as dx
from plaindx.export.model_file import _checksum, model_text
from tests.cohorts import quick, ward

SAMPLES = Path(__file__).parent / "samples"


def written(tmp_path, text):
    (tmp_path / "model.json").write_text(text, encoding="utf-8")
    return tmp_path / "model.json"


def test_a_reloaded_model_is_the_same(models, patients, tmp_path):
    for model in models.values():
        again = dx.load_model(written(tmp_path, model_text(model)))
        assert again.predictions(patients).equals(model.predictions(patients))
        assert model_text(again) == model_text(model)


def test_another_layout_of_the_same_json_loads(models, patients, tmp_path):
    text = json.dumps(json.loads(model_text(models["cart"])), indent=4).replace("\n", "\r\n")
    again = dx.load_model(written(tmp_path, "\ufeff" + text))
    np.testing.assert_array_equal(again.predict_proba(patients), models["cart"].predict_proba(patients))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "path", sorted(SAMPLES.glob("version-*/*.json")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_each_released_version_still_opens_and_predicts_as_it_did(path):
    patients = pl.read_csv(path.with_name("simulated-patients.csv"))
    model = dx.load_model(path)
    if path.parent.name == "version-1":  # Its answers for incomplete patients were wrong.
        patients = patients.filter(model.predictions(patients)["n_missing"] == 0)
        assert model.predict_proba(patients.clear(1))[0, 1] == pytest.approx(149 / 300)
    assert len(patients) > 4
    np.testing.assert_allclose(model.predict_proba(patients)[:, 1], patients[path.stem], atol=1e-12)


def test_a_file_holds_no_patient_s_value_no_rare_level_and_no_counts_of_a_tiny_class():
    random = np.random.default_rng(0)
    table = ward(300).with_columns(pl.col("marker") + random.random(300) / 10)
    table = table.with_columns(table["pain"].scatter([7], "Mrs Example"), table["grade"].scatter([3, 4, 5], "d"))
    study = quick("grade", ["points", "rules", "c45", "cart", "naive_bayes"])
    for model in dx.analyze(table, study).targets[0].stages[0].models.values():
        text = model_text(model)
        assert "Example" not in text
        assert not set(table["marker"]) & set(map(float, re.findall(r"\d+\.\d+", text)))
        assert not any(any(counts) for by_class in model.profile.states for counts in by_class[3:])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "[1]", "not a plaindx model"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer"),
        (lambda text: text.replace("0.", "0.1", 1), "checksum"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_message(models, tmp_path, change, message):
    with pytest.raises(dx.PlaindxError, match=message):
        dx.load_model(written(tmp_path, change(model_text(models["c45"]))))


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["points_3", "rules", "c45", "tan"])
def test_a_wrong_file_with_a_right_checksum_is_refused_or_harmless(models, patients, tmp_path, name):
    random, refused = np.random.default_rng(0), 0
    for _ in range(120):
        content = json.loads(model_text(models[name]))
        del content["checksum"]
        options = list(places(content["model"])) if random.random() < 0.6 else list(places(content))
        holder, key = options[random.integers(len(options))]
        holder[key] = [None, -1, 10**6, "text", [], {}][random.integers(6)]
        try:
            model = dx.load_model(written(tmp_path, json.dumps(content | {"checksum": _checksum(json.dumps(content))})))
            np.testing.assert_allclose(model.predict_proba(patients).sum(axis=1), 1)
        except dx.PlaindxError:
            refused += 1
    assert refused > 60
