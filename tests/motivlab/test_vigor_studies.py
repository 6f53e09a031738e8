import numpy as np
import pandas as pd
import pytest

from motivlab.studies.base import StudySettings, Verdict
from motivlab.studies.vigor import COLLECTION
from motivlab.studies.vigor.animals import RISEN, Criterion, Groups, ratio

CLAIMS = {
    "latencies": 1,
    "dopamine": 2,
    "time-course": 1,
    "hyperbola": 1,
    "matching": 1,
    "ratios": 2,
    "motivation": 3,
    "limits": 0,
}


@pytest.mark.parametrize(("name", "count"), CLAIMS.items())
def test_each_study_judges_its_claims_with_animals_beside_exact_values(name, count):
    finding = COLLECTION.studies[f"vigor-{name}"](StudySettings(quick=True, workers=1))
    assert [claim.verdict for claim in finding.claims] == [Verdict.REPRODUCED] * count
    for column in finding.table.filter(like="_exact"):
        assert finding.table[column.removesuffix("_exact")].tolist() == pytest.approx(
            finding.table[column].tolist(),
            rel=0.2,
            abs=0.005,  # on RR150 a quick sample earns a handful of pellets in all
        )


@pytest.mark.parametrize(
    ("exact", "simulated", "noise", "expected"),
    [
        (2, 2, 0, Verdict.REPRODUCED),
        (1, 1, 0, Verdict.NOT_REPRODUCED),
        (2, 0.5, 0, Verdict.PARTLY),
        (2, 1.02, 0.5, Verdict.INCONCLUSIVE),
    ],
)
def test_a_claim_can_fail(exact, simulated, noise, expected):
    animals = np.column_stack([np.ones(10), simulated + noise * np.linspace(-1, 1, 10)])
    groups = Groups(pd.DataFrame(), {"x": np.array([1, exact])}, {"x": animals})
    assert groups.claim("x rises", "", Criterion("x", ratio("x", 1, 0), least=RISEN)).verdict == expected
