import io

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from gym_vigor import measures, plots
from motivcore.checks import InputError

PRICES = np.array([1, 3, 10, 30, 100, 300.0])


def day(session=1, subject="rat", **times):
    rows = [(subject, time, kind, session) for kind, each in times.items() for time in each]
    return pd.DataFrame(rows, columns=["subject", "time", "event", "session"])


DAYS = pd.concat(
    [
        day(1, press=[10, 12, 100, 3700], infusion=[10, 100, 3700], cue=[10, 100, 3700], inactive=[95]),
        day(2, press=[50], infusion=[50]),
        day(3, none=[0]),
    ]
)


def hursh(price, q0, alpha, k=2):
    return 10 ** (np.log10(q0) + k * (np.exp(-alpha * q0 * price) - 1))


def bought(amounts, subject="rat", prices=PRICES):
    return pd.DataFrame({"subject": subject, "price": prices, "infusions": amounts})


def test_infusions_by_day():
    found = measures.infusions_by_day(DAYS, dose={("rat", 1): 0.5, "rat": 2})
    assert found.drop(columns="subject").to_dict("list") == {
        "session": [1, 2, 3],
        "infusions": [3, 1, 0],
        "first_hour_infusions": [2, 1, 0],
        "active_presses": [4, 1, 0],
        "inactive_presses": [1, 0, 0],
        "intake": [1.5, 2, 0],
    }
    assert measures.infusions_by_day(day(active=[1, 2], reward=[2])).iloc[0, 2:].tolist() == [1, 1, 2]
    with pytest.raises(InputError, match="no infusions, only press, pump"):
        measures.infusions_by_day(day(press=[1], pump=[1]))


def test_no_interval_spans_two_days():
    found = measures.inter_infusion_intervals(DAYS)
    assert found[["session", "infusion", "interval"]].to_numpy().tolist() == [[1, 2, 90], [1, 3, 3600]]


def test_the_chambers_measures_take_infusions_for_rewards():
    assert measures.cumulative_record(DAYS)["is_reward"].sum() == 4
    assert measures.breakpoints(day(press=[1, 2, 3, 4], infusion=[1, 3]), "PR")["breakpoint"].item() == 2


def test_the_drug_level_follows_the_closed_form():
    found = measures.drug_level(DAYS, 3800, dose=0.75)
    steps = np.arange(951)

    def one_dose(first):
        since = np.maximum(steps - first, 0)
        return 0.75 * 0.12 * (0.993**since - 0.88**since) / (0.993 - 0.88)

    assert found.query("session == 1")["level"].to_numpy() == pytest.approx(sum(map(one_dose, (2, 25, 925))))
    assert found.query("session == 2")["level"].to_numpy() == pytest.approx(one_dose(12))
    assert found.query("session == 3")["level"].tolist() == [0] * 951


def test_the_level_halves_in_a_half_life():
    found = measures.drug_level(day(infusion=[0]), 7200, dose=1, half_life_minutes=40, every_seconds=2400)
    assert found["time"].tolist() == [0, 2400, 4800, 7200]
    assert found["level"][2] / found["level"][1] == pytest.approx(0.5)
    with pytest.raises(InputError, match="after_end"):
        measures.drug_level(DAYS, 3600, dose=1)
    assert measures.drug_level(DAYS, 3600, dose=1, after_end="drop")["after_end"].sum() == 3


def test_responding_around_an_event():
    found = measures.around(DAYS, "infusion", 3705, before=20, after=10, bin_seconds=10)
    first = found.query("session == 1")
    assert first["start"].tolist() == [-20, -10, 0]
    assert first["seconds"].tolist() == [20, 30, 25]
    assert first["presses"].tolist() == [0, 3, 1]
    assert first["presses_per_minute"].tolist() == [0, 6, 2.4]
    assert first[["inactive_presses", "cues", "infusions"]].to_numpy().T.tolist() == [
        [0, 1, 0],
        [0, 0, 3],
        [0, 0, 0],
    ]
    assert found.query("session == 3")["presses_per_minute"].isna().all()
    with pytest.raises(InputError, match="Did you mean 'cue'"):
        measures.around(DAYS, "cues", 3705)


@pytest.mark.parametrize("event", ["press", "tone"])
def test_counts_around_an_event_equal_those_of_all_pairs(event):
    rng = np.random.default_rng(0)
    times = {kind: np.sort(rng.uniform(0, 100, 60)) for kind in ("press", "tone")}
    found = measures.around(day(**times), event, 100, before=7, after=5, bin_seconds=2)
    lags = np.subtract.outer(times["press"], times[event])
    assert (
        found["presses"].tolist() == np.histogram(lags[lags != 0], [-7, -6, -4, -2, 0, 2, 4, 5])[0].tolist()
    )


@pytest.mark.parametrize("equation", ["exponentiated", "exponential"])
@pytest.mark.parametrize(("amount", "money"), [(1, 1), (1e-6, 1e4)])
def test_demand_recovers_a_curve_in_any_unit(equation, amount, money):
    table = bought(amount * hursh(PRICES, 40, 2e-4), prices=money * PRICES)
    fit = measures.demand(table, k=2, equation=equation).iloc[0]
    prices = np.linspace(1, 150, 150_000)
    spent = prices * hursh(prices, 40, 2e-4)
    expected = [
        40 * amount,
        2e-4 / amount / money,
        prices[spent.argmax()] * money,
        spent.max() * amount * money,
    ]
    assert fit[["q0", "alpha", "pmax", "omax"]].tolist() == pytest.approx(expected, rel=1e-4)
    assert fit["verdict"] == "ok"


def test_demand_keeps_zeros_and_agrees_with_scipy():
    amounts = [42, 35, 30, 11, 3, 0]
    fit = measures.demand(bought(amounts)).iloc[0]
    k = np.log10(42 / 3) + 0.5
    expected, _ = optimize.curve_fit(lambda *each: hursh(*each, k), PRICES, amounts, [40, 3e-4])
    assert fit[["q0", "alpha", "k"]].tolist() == pytest.approx([*expected, k], rel=1e-4)
    with pytest.raises(InputError, match="no logarithm"):
        measures.demand(bought(amounts), equation="exponential")


def test_every_subject_has_a_row_and_a_verdict():
    cases = {
        "no consumption": bought(0),
        "does not fall": bought([5, 5, 6, 6, 7, 9]),
        "too few prices": bought([9, 3], prices=[1, 10]),
        "pmax outside the prices": bought([40, 40, 39, 39, 38, 36]),
        "q0 far above the data": bought([9, 0, 0, 0, 0, 0]),
    }
    found = measures.demand(pd.concat(rows.assign(subject=name) for name, rows in cases.items()), k=2)
    assert found["verdict"].tolist() == found["subject"].tolist() == list(cases)
    narrow = measures.demand(bought(hursh(PRICES, 40, 2e-4, 1.1)), k=1.1).iloc[0]
    assert np.isnan(narrow["pmax"])
    assert narrow["verdict"] == "k too small for a pmax"


def test_conditions_are_never_pooled_unasked():
    table = pd.concat([bought(hursh(PRICES, q0, 2e-4)).assign(drug=q0) for q0 in (20, 40)])
    with pytest.raises(InputError, match="more than once"):
        measures.demand(table)
    assert measures.demand(table, k=2, by="drug")["q0"].tolist() == pytest.approx([20, 40])
    assert len(measures.demand(table, by=[])) == 1


@pytest.mark.parametrize(
    "table", [DAYS, bought(-1), bought(np.nan), bought(1).drop(columns="price"), bought(1)[:0]]
)
def test_bad_demand_tables(table):
    with pytest.raises(InputError):
        measures.demand(table)


def test_plots_draw_the_measures():
    events = pd.concat([DAYS, day(1, "$b", infusion=[5])]).assign(dose=lambda each: each["session"] / 4)
    figures = [
        plots.infusions_by_day(events),
        plots.inter_infusion_intervals(events, by=[]),
        plots.drug_level(events, 3800, dose="dose"),
        plots.around(events, "cue", 3800, by=[]),
        plots.demand(bought(hursh(PRICES - 1, 40, 2e-4), prices=PRICES - 1), k=2),
    ]
    for figure in figures:
        figure.savefig(io.BytesIO(), dpi=30)
    assert figures[0].axes[0].lines[-1].get_xydata().tolist() == [[1, 2], [2, 1], [3, 0]]
    assert sum(bar.get_height() for bar in figures[1].axes[0].patches) == 2
    assert figures[4].axes[0].lines[1].get_ydata()[0] == pytest.approx(40)
