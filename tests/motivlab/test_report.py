import os
import shutil
import time
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from motivcore.output.plotting import panels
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
    assert list(claims) == ["study", "claim", "paper", "measured", "verdict", "quick_run"]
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
    with pytest.raises(ValueError, match="would be overwritten"):
        report.write(collections, StudySettings(), tmp_path)


def toy(*names, ran=None):
    def study(settings):
        if ran is not None:
            ran.append(settings)
        table = pd.DataFrame({"subjects": [settings.size(900, 48)]})
        claim = Claim("claim", "paper", "measured", Verdict.PARTLY)
        return StudyResult("title", "method", table, panels()[0], [claim], more_tables={"more": table})

    return [Collection("title", "introduction", dict.fromkeys(names, study))]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


@pytest.mark.parametrize("name", ["a.csv", "a.png", "claims.csv", "index.html"])
@pytest.mark.parametrize("was_ours", [False, True])
def test_a_users_file_is_refused_before_any_study_runs(tmp_path, name, was_ours):
    if was_ours:
        report.write(toy("a"), StudySettings(), tmp_path)
    with (tmp_path / name).open("a") as file:
        file.write("mine")
    before, ran = contents(tmp_path), []
    with pytest.raises(ValueError, match=f"{name} would be overwritten"):
        report.write(toy("a", ran=ran), StudySettings(), tmp_path)
    assert (contents(tmp_path), ran) == (before, [])


def test_a_name_that_is_known_only_after_the_run_loses_neither_file(tmp_path):
    (tmp_path / "a-more.csv").write_text("mine")
    page = report.write(toy("a"), StudySettings(), tmp_path).page
    assert (tmp_path / "a-more.csv").read_text() == "mine"
    assert pd.read_csv(tmp_path / "a-more-2.csv")["subjects"][0] == 900
    assert 'href="a-more-2.csv"' in page.read_text("utf-8")


def test_a_full_report_survives_smaller_ones(tmp_path):
    report.write(toy("a", "b"), StudySettings(quick=True), tmp_path)
    assert report.write(toy("a", "b"), StudySettings(), tmp_path).page == tmp_path / "index.html"
    full = contents(tmp_path)
    assert not any(b"quick" in full[name] for name in full if name.endswith(".csv"))
    smaller = [("ab", True, "quick"), ("a", False, "part"), ("a", True, "quick/part"), ("ab", True, "quick")]
    for names, quick, subfolder in smaller:
        page = report.write(toy(*names), StudySettings(quick), tmp_path).page
        assert (page.parent, contents(tmp_path)) == (tmp_path / subfolder, full)
    (tmp_path / "index.html").unlink()
    report.write(toy("a", "b"), StudySettings(quick=True), tmp_path)
    assert pd.read_csv(tmp_path / "a.csv")["subjects"][0] == 900


def test_every_file_of_a_quick_report_says_so(tmp_path):
    report.write(toy("a"), StudySettings(quick=True), tmp_path)
    assert [pd.read_csv(file)["quick_run"].all() for file in tmp_path.glob("*.csv")] == [True] * 3
    assert "quick run" in (tmp_path / "index.html").read_text("utf-8")
    with Image.open(tmp_path / "a.png") as picture:
        assert "quick run" in picture.info["Warning"]


def test_a_report_of_release_0_1_0_is_ours_until_edited(tmp_path):
    stored = Path(__file__).parents[1] / "stored" / "format-1" / "report"
    folder = shutil.copytree(stored, tmp_path / "report", copy_function=shutil.copyfile)
    for file in folder.iterdir():
        os.utime(file, (1e9, 1e9))
    for name in ("a.csv", "claims.csv", "index.html"):
        edited = shutil.copytree(folder, tmp_path / name)
        (edited / name).write_bytes((edited / name).read_bytes() + b"mine")
        with pytest.raises(ValueError, match=f"{name} would be overwritten, but motivlab didn't write it"):
            report.write(toy("a"), StudySettings(), edited)
    assert report.write(toy("a"), StudySettings(quick=True), folder).page.parent == folder / "quick"
    assert report.write(toy("a"), StudySettings(), folder).page.parent == folder
    assert pd.read_csv(folder / "a.csv")["subjects"][0] == 900
    assert not (folder / "a-old.csv").exists()


def test_collections_that_run_at_once_give_the_report_of_one_core(tmp_path):
    def slow(settings):
        time.sleep(0 if settings.workers else 1.1)  # long enough to be worth another process
        return toy("a")[0].studies["a"](settings)

    collections = [Collection("first", "introduction", {"a": slow}), *toy("b", "c")]
    for name, workers in {"one": 1, "all": None}.items():
        report.write(collections, StudySettings(workers=workers), tmp_path / name)
    assert contents(tmp_path / "one") == contents(tmp_path / "all")
