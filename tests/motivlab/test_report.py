import pandas as pd
import pytest

from motivcore.plotting import panels
from motivlab import report, studies
from motivlab.studies.addiction import sweeping
from motivlab.studies.addiction.shares import Share
from motivlab.studies.base import Claim, Collection, StudyResult, StudySettings, Verdict, verdict


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([True, True], "reproduced"),
        ([True, False, None], "partly"),
        ([False, None], "not reproduced"),
        ([True, None], "inconclusive"),
        ([], "inconclusive"),
    ],
)
def test_a_verdict_follows_from_its_parts(parts, expected):
    assert verdict(parts) == expected


@pytest.mark.parametrize(
    ("first", "second", "count", "expected"),
    [(0.5, 0.3, 900, True), (0.5, 0.3, 10, None), (0.5, 0.5, 900, False)],
)
def test_a_small_sample_neither_confirms_nor_refutes(first, second, count, expected):
    assert Share.among(first, count).exceeds(Share.among(second, count)) is expected


def test_table_1_is_near_the_independent_counts():
    assert sweeping.study(StudySettings()).table["updates"].tolist() == pytest.approx(
        [4_654, 5_040], rel=0.05
    )


@pytest.mark.parametrize("name", ["addiction", "new"])
def test_a_quick_report_holds_every_study(name, tmp_path):
    (collection,) = chosen = studies.select([name])
    report.write(chosen, StudySettings(quick=True), tmp_path)
    page, claims = (tmp_path / "index.html").read_text("utf-8"), pd.read_csv(tmp_path / "claims.csv")
    assert page.count("data:image/png;base64") == len(collection.studies)
    assert all(len(pd.read_csv(tmp_path / f"{study}.csv")) for study in collection.studies)
    assert list(claims) == ["study", "claim", "paper", "measured", "verdict"]
    assert set(claims["study"]) == (set() if name == "new" else set(collection.studies))
    assert not claims["measured"].astype(str).str.contains("nan").any()


def test_text_stays_text_and_another_page_is_left_alone(tmp_path):
    claim = Claim("<script>", "=1+1", "2", Verdict.PARTLY)
    finding = StudyResult("title", "method", pd.DataFrame({"x": [1]}), panels()[0], [claim])
    collections = [Collection("title", "introduction", {"study": lambda settings: finding})]
    report.write(collections, StudySettings(), tmp_path)
    assert "&lt;script&gt;" in (tmp_path / "index.html").read_text("utf-8")
    assert pd.read_csv(tmp_path / "claims.csv")["paper"][0] == "'=1+1"
    (tmp_path / "index.html").write_text("my own")
    with pytest.raises(ValueError, match="not a report"):
        report.write(collections, StudySettings(), tmp_path)
