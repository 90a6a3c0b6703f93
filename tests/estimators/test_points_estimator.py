import pytest

import plaindx as dx
from tests.cohorts import ward


@pytest.mark.parametrize("limit", [{"max_lines": 10}, {"max_findings": 5}])
def test_a_limit_is_not_filled_with_noise(limit):
    def fitted(seed, signal=0, study=None):
        table = ward(300, seed, signal=signal, noise=8)
        return dx.PointsClassifier(**limit, study=study).fit(table.drop("ill", "grade"), table["ill"])

    assert sum(fitted(seed).n_lines_ > 0 for seed in range(10)) <= 1
    assert fitted(0, signal=1).n_lines_ >= 3
    required = fitted(0, study=dx.Study(columns={"age": {"require": True}}))
    assert [feature.name for feature in required.model_.features] == ["age"]
    assert "%" in fitted(0).describe()
