import os
import subprocess
import sys

import pytest

_FIT_ALL = """
import json
import polars as pl
import plaindx as dx

pain = ["mild", "none", "severe", "dull"] * 30
X = pl.DataFrame({"pain": pain, "twin": pain, "copy": pain, "side": ["left", "right", None] * 40})
y = ["b", "a", "c", "a"] * 30
models = [dx.C45Classifier(binary_splits=True), dx.CARTClassifier(), dx.RuleClassifier(), dx.PointsClassifier()]
models += [dx.NaiveBayesClassifier("cdc"), *(dx.BayesNetClassifier(name) for name in ("cb", "k2", "tan", "kdb"))]
for model in models:
    print(json.dumps(model.fit(X, y).model_.to_dict()))
"""


@pytest.mark.slow
def test_tied_columns_give_the_same_bytes_under_another_hash_seed():
    first, second = (
        subprocess.check_output([sys.executable, "-c", _FIT_ALL], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in ("1", "2")
    )
    assert first == second
    assert first.count(b"severe") >= 9
