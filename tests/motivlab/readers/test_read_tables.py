import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

import motivlab
from gym_vigor import measures
from motivcore.checks import InputError

CLEAN = "subject,time,event\nA,1.5,press\nB,2,poke\nA,1200.25,reward\n"
ROWS = [("A", 1.5, "press"), ("A", 1200.25, "reward"), ("B", 2.0, "poke")]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="log.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def rows(table):
    return list(table.itertuples(index=False, name=None))


def log(*times, separator=","):
    return "\n".join(
        separator.join(row) for row in [("subject", "time", "event"), *(("A", t, "press") for t in times)]
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1.5", '"1,5"').replace("1200.25", '"1200,25"'),
        CLEAN.replace("1200.25", '"1,200.25"'),
        CLEAN.upper(),
        CLEAN.replace("A,1200", "a\u00a0,1200"),
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n,,,\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("B,2", "subject,time,event\nB,2"),
        CLEAN.strip(),
        "\ufeff" + CLEAN,
        'Cohort 3, "pilot\n\n' + CLEAN,
    ],
)
def test_every_way_of_saving_gives_the_same_table(saved, text):
    assert rows(motivlab.read_events(saved(text))) == ROWS


def test_a_labs_own_names_and_units(saved):
    text = "Rat,Day,ms,What\n01,1,500,Go\n01,1,2000,Lever\n01,1,2500,3\n01,1,2600,cue\n"
    text += "01,2,0,go\n01,2,10,lever\n"
    events = motivlab.read_events(
        saved(text),
        subject=["rat", "day"],
        time="ms",
        event="what",
        names={"lever": "press", 3: "reward"},
        ignore="cue",
        start="go",
        tick=0.001,
    )
    assert rows(events) == [("01 1", 1.5, "press"), ("01 1", 2.0, "reward"), ("01 2", 0.01, "press")]
    assert events.attrs["notes"] == ["Ignored 3 rows, as asked: go (2), cue (1)."]


@pytest.mark.parametrize(
    ("stamps", "options", "expected"),
    [
        (["23:59:58", "00:00:03.5"], {}, [0, 5.5]),
        (["11:59:58 PM", "12:00:03 AM"], {}, [0, 5]),
        (["00:00:12", "01:00:00"], {}, [12, 3600]),
        (["00:12.5", "01:00.0"], {}, [12.5, 60]),
        (["10:12", "11:00"], {"time_format": "%M:%S"}, [612, 660]),
        (["2026-03-29T01:59:00+01:00", "2026-03-29T03:01:00+02:00"], {}, [0, 120]),
        (["05/03/2026 10:00:00", "05/03/2026 10:00:07"], {}, [0, 7]),
        (["12/03/2026 23:59:59", "13/03/2026 00:00:07"], {}, [0, 8]),
        (["05.03.2026 23:59:59", "06.03.2026 00:00:07"], {}, [0, 8]),
        (["2026/03/05 23:59:59", "2026/03/06 00:00:07"], {}, [0, 8]),
        (["05/03/2026 23:59:59", "06/03/2026 00:00:07"], {"time_format": "%d/%m/%Y %H:%M:%S"}, [0, 8]),
        (["1767225600.25", "1767225602"], {}, [0, 1.75]),
        (['"1,250"', '"2,500"'], {"decimal": ","}, [1.25, 2.5]),
        (["3", "1"], {"sort": True}, [1, 3]),
    ],
)
def test_times(saved, stamps, options, expected):
    assert motivlab.read_events(saved(log(*stamps)), **options)["time"].tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("subject,time,event\n", "no rows"),
        ("subject,when,event\nA,1,press\n", "no column 'time'.*'when'"),
        ("subject,time,time,event\nA,1,2,press\n", "2 columns named 'time'"),
        ("Title\n\n" + CLEAN + "\nA,1300,presss\n", "line 8: unknown event 'presss'"),
        (CLEAN + "A,1300,7\n", "line 5: unknown event '7'"),
        (CLEAN + "A,1300,rew", "line 5: .*cut off"),
        (log("1767225600250"), "line 2: .*tick=0.001"),
        (CLEAN + "A,7,press\n", "line 5: the time of subject A runs backwards, from 1200.25 to 7"),
        (CLEAN + "A,13", "line 5: .*cut off"),
        (CLEAN + 'A,"13', "line 5: .*cut off"),
        (CLEAN + ",1300,press\n", "line 5: there is no value under 'subject'"),
        (CLEAN + "A,n/a,press\n", "line 5: 'n/a'"),
        ('subject,time,event,note\nA,1,press,"two\nlines"\nA,x,press,\n', "line 4: 'x'"),
        ("subject,event,time\nA,press,1,5\n", "line 2: .*more cells"),
        (log("-1"), "line 2: .*before the session"),
        (log('"1,250"', '"2,500"'), "line 2: .*decimals or thousands"),
        (log("950", "1.250", separator=";"), "line 3: .*decimals or thousands"),
        (log("950", "1.250", separator="\t"), "line 3: .*decimals or thousands"),
        (CLEAN + "NA,1300,press\n", "line 5: 'NA' under 'subject' is no subject"),
        (CLEAN + "#REF!,1300,press\n", "line 5: '#REF!' under 'subject' is no subject"),
        ("subject,session,time,event\nA,1,1,press\nA,n/a,2,press\n", "line 3: 'n/a' .* is no session"),
        (CLEAN + "Total,1203.75,\n", "line 5: .*end in a total"),
        (log("1,5", "2.5", "3,5", separator=";"), "line 3: '2.5'"),
        (log("10:12"), "line 2: .*minutes and seconds"),
        (log("10:00:05", "10:00:01"), "line 3: .*backwards"),
        (log("05/03/2026 23:59:59", "06/03/2026 00:00:07"), "line 3: .*day or the month"),
        (log(*(f"46023.5{i}" for i in range(9))), "line 2: .*86400"),
    ],
)
def test_bad_files_are_refused_with_the_place_and_the_cause(saved, text, message):
    with pytest.raises(InputError, match=rf"log\.csv.*{message}"):
        motivlab.read_events(saved(text))


@pytest.mark.parametrize(
    ("name", "encoding", "stated"),
    [
        *(("Bé", each, None) for each in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("Бим", "cp1251", "cp1251"),
    ],
)
def test_any_encoding_gives_the_same_names(saved, name, encoding, stated):
    path = saved(CLEAN.replace("B", name), encoding=encoding)
    assert motivlab.read_events(path, encoding=stated)["subject"].iloc[-1] == name


def test_sizes_are_limited(saved, monkeypatch):
    path = saved(CLEAN)
    monkeypatch.setattr("motivcore.reading.text.MAX_BYTES", 10)
    with pytest.raises(InputError, match="limit"):
        motivlab.read_events(path)


def test_excel(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "log.xlsx"
    book.active.append(["About this study"])
    page = book.create_sheet("Day 1")
    for row in (["Title"], [], ["Subject", "Time", "Event"], [7, datetime.time(14, 0, 1), "press"], []):
        page.append(row)
    page.append([7.0, datetime.time(14, 0, 3, 500_000), "Reward"])
    book.save(path)
    assert rows(motivlab.read_events(path)) == [(7, 0, "press"), (7, 2.5, "reward")]
    book.copy_worksheet(page).append([7, datetime.time(14, 1), 7])
    book.save(path)
    with pytest.raises(InputError, match="state the sheet"):
        motivlab.read_events(path)
    with pytest.raises(InputError, match="row 7: unknown event"):
        motivlab.read_events(path, sheet="Day 1 Copy")
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="cut off"):
        motivlab.read_events(path)


def test_the_chambers_measures_take_what_is_read(saved):
    table = measures.rates(motivlab.read_events(saved(CLEAN)), 1800)
    assert table["presses_per_minute"].tolist() == pytest.approx([1 / 30, 0])


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_recorded_choices_come_back(tmp_path, options):
    steps = motivlab.run("AddictionLinear-v0", "random", subjects=2, record=True).steps
    steps.to_csv(tmp_path / "steps.csv", index=False, **options)
    choices = motivlab.read_choices(tmp_path / "steps.csv")
    pd.testing.assert_frame_equal(choices[steps.columns].reset_index(drop=True), steps, check_dtype=False)
    assert choices.index[0] == 2


def test_a_bandits_choices(saved):
    path = saved("id;Choice;Won\nx;Left;1\nx;right;0,5\nx;LEFT;0\n")
    choices = motivlab.read_choices(path, subject="id", state=None, action="choice", reward="won")
    assert choices["action"].tolist() == ["Left", "right", "Left"]
    assert choices["reward"].tolist() == [1, 0.5, 0]
    assert np.all(choices["terminated"])


@pytest.mark.parametrize(
    ("row", "message"), [("1,NA,1,1,0", "'NA'"), ("1,0,1,NA,0", "not a number"), ("1,0,1", "cut off")]
)
def test_bad_choices(saved, row, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        motivlab.read_choices(saved(f"subject,state,action,reward,Next State\n1,0,1,0,0\n{row}"))


def test_a_point_in_a_workbooks_text_may_part_thousands(tmp_path):
    def times(*values, **options):
        table = pd.DataFrame({"subject": "A", "time": values, "event": "press"})
        table.to_excel(tmp_path / "log.xlsx", index=False)
        return motivlab.read_events(tmp_path / "log.xlsx", **options)["time"].tolist()

    assert times(1, 1.125) == [1, 1.125]
    assert times(950, "1.125", decimal=",") == [950, 1125]
    with pytest.raises(InputError, match=r"row 3: .*decimals or thousands"):
        times(950, "1.125")


def test_plain_decimals_need_no_mark_stated(saved):
    for times in (["0", "1.250"], ["1.250", "2.500"], ["1", "1.125"]):
        assert motivlab.read_events(saved(log(*times)))["time"].tolist() == list(map(float, times))


def test_full_width_letters_name_the_same_subject(saved):
    assert rows(motivlab.read_events(saved(CLEAN.replace("A,1200", "\uff21,1200")))) == ROWS


def test_a_state_is_spelt_alike_in_all_files(saved):
    header = "subject,state,action,reward,next_state\n"
    paths = saved(header + "1,start,a,0,Goal\n", "a.csv"), saved(header + "2,goal,a,0,start\n", "b.csv")
    choices = motivlab.read_choices(paths)
    assert choices[["state", "next_state"]].values.tolist() == [["start", "goal"], ["goal", "start"]]
