import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motivlab
from motivcore.checks import InputError

ARRAYS = {"Y": "press", "V": "reward"}
CODES = {1: "press", 23: "poke", 290: "reward"}
seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)


def session(subject, arrays, *, box=1, date="01/02/26", width=5, length=0, count=0):
    lines = [f"Start Date: {date}", "End Date: 01/03/26", f"Subject: {subject}", f"Box: {box}"]
    lines += ["Start Time: 23:30:00", "End Time: 02:30:00", "MSN: FR5", f"G:{count:12.3f}"]
    for letter, values in arrays.items():
        values = [*values, *[0] * (length - len(values))]
        lines.append(f"{letter}:")
        for first in range(0, len(values), width):
            lines.append(f"{first:6}:" + "".join(f" {each:12.3f}" for each in values[first : first + width]))
    return "\n".join(lines) + "\n\n"


TWO = session("A", {"V": [4], "Y": [0, 4, 4]}, length=15, count=3) + session(
    "B", {"V": [], "Y": [1.5, *range(2, 13)]}, length=15, count=12
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("medpc") / "rats.txt"

    def read(text, **options):
        path.write_bytes(text.encode())
        return list(
            motivlab.read_medpc(path, **options)[["subject", "time", "event"]].itertuples(
                index=False, name=None
            )
        )

    return read


def test_arrays_of_times(read):
    first = [("A", 0, "press"), ("A", 4, "press"), ("A", 4, "press"), ("A", 4, "reward")]
    assert read(TWO, arrays=ARRAYS, counts={"Y": "G"}) == first + [
        ("B", t, "press") for t in [1.5, *range(2, 13)]
    ]


@pytest.mark.parametrize(
    "text",
    [
        "File: C:\\DATA\\!2026\r\n\n\r\r\n" + TWO.replace("\n", "\r\n"),
        "Cohort 3\n" + TWO.replace("\n", "\n\n"),
        TWO.replace(".", ","),
        TWO.replace("      ", "\t"),
        TWO.replace("Y:", "y:").replace("Subject", "SUBJECT"),
        TWO.replace("V:", "\\a comment\nV:"),
        TWO.strip(),
    ],
)
def test_every_way_of_saving_gives_the_same_table(read, text):
    assert read(text, arrays=ARRAYS) == read(TWO, arrays=ARRAYS)


lives = st.lists(
    st.tuples(st.integers(1, 999_999), st.sampled_from(list(CODES))), min_size=1, max_size=25
).map(sorted)
LAYOUTS = {
    "code+time": lambda life: ({"B": [code * 10_000 + ticks / 100 for ticks, code in life]}, {}),
    "time+code": lambda life: ({"B": [ticks * 10_000 + code for ticks, code in life]}, {"tick": 0.01}),
    "time.code": lambda life: ({"B": [ticks + code / 1000 for ticks, code in life]}, {"tick": 0.01}),
    "parallel": lambda life: (dict(zip("BC", zip(*life))), {"tick": 0.01, "code_array": "C"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@seeded
@given(
    st.lists(lives, min_size=1, max_size=3),
    st.integers(1, 7),
    st.sampled_from([0, 30]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_is_written_comes_back(read, layout, animals, width, length, line_end):
    text = "".join(
        session(i, LAYOUTS[layout](life)[0], width=width, length=length) for i, life in enumerate(animals)
    )
    found = read(
        text.replace("\n", line_end), array="B", layout=layout, codes=CODES, **LAYOUTS[layout](animals[0])[1]
    )
    assert found == [
        (str(i), ticks / 100, CODES[code]) for i, life in enumerate(animals) for ticks, code in life
    ]


def test_a_file_cut_anywhere_in_its_last_session_is_refused_or_whole(read):
    whole, refused = read(TWO, arrays=ARRAYS), 0
    for end in range(TWO.rindex("Start Date") + 1, len(TWO)):
        try:
            assert read(TWO[:end], arrays=ARRAYS) == whole
        except InputError:
            refused += 1
    assert refused > 500


@seeded
@given(st.integers(0, len(TWO)), st.integers(0, 30), st.text("0123456789:.-eY \n\\", max_size=8))
def test_damage_gives_a_message_or_an_ordered_table(read, start, removed, added):
    with contextlib.suppress(InputError):
        found = read(TWO[:start] + added + TWO[start + removed :], arrays=ARRAYS)
        assert all(a[0] != b[0] or 0 <= a[1] <= b[1] for a, b in zip(found, found[1:]))  # noqa: RUF007


def test_only_the_box_tells_unnamed_subjects_apart(read):
    arrays = {"Y": [1, -987.987, 77]}
    text = (
        session(0, arrays)
        + session(0, arrays, box=2)
        + session("M", arrays)
        + session("M", arrays, date="01/01/26")
    )
    names = [row[0] for row in read(text, arrays={"Y": "press"})]
    assert names == ["0, box 1", "0, box 2", "M", "M"]


def test_a_subject_without_events_is_not_lost_silently(read):
    assert read(TWO, arrays={"V": "reward"}) == [("A", 4, "reward"), ("B", 0, "none")]


CODED = {"array": "Y", "layout": "code+time", "codes": {1: "press"}}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" \n", {"arrays": ARRAYS}, "rats.txt is empty"),
        ("subject,time,event\n", {"arrays": ARRAYS}, "not a Med-PC file"),
        (TWO, {}, "doesn't say where"),
        (TWO, {"arrays": {"Y": "pres"}}, "Did you mean 'press'"),
        (TWO, {"arrays": {"Q": "press"}}, r"line 1 \(subject A\): there is no array Q. Its arrays: V, Y"),
        (TWO, {"arrays": ARRAYS, "counts": {"V": "G"}}, "V has 1 events, but G is 3"),
        (TWO, {"array": "Y", "layout": "time.code"}, "needs tick"),
        (
            TWO.replace("11.000", " 1.000"),
            {"arrays": ARRAYS},
            r"line 33 \(subject B\): array Y runs backwards",
        ),
        (TWO.replace("     5:", "     6:", 1), {"arrays": ARRAYS}, "line 11 .*index 6"),
        (TWO.replace("11.000", "1l.000"), {"arrays": ARRAYS}, "line 33 .*1l.000"),
        (TWO + TWO, {"arrays": ARRAYS}, "same subject, date, box"),
        (session("A", {"Y": [900_000]}), {"arrays": {"Y": "press"}}, "session of 10,800 s; check the tick"),
        (session("A", {"Y": [10_001, 20_002]}), CODED, "line 10 .*unknown event '2'"),
        (
            session("A", {"Y": [1, 2], "C": [1]}),
            CODED | {"layout": "parallel", "code_array": "C"},
            "2 times, but C has 1",
        ),
    ],
)
def test_bad_input(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)
