import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats

import motivlab
from gym_vigor import LatencyLaw
from motivcore.checks import InputError


def draws(count, best=1.0, sharpness=4.0, seed=0):
    return stats.geninvgauss.rvs(1, 2 * sharpness, scale=best, size=count, random_state=seed)


def table(*lives, tick=None):
    parts = []
    for subject, gaps in enumerate(lives):
        times = np.cumsum([0.3, *gaps])
        parts.append(pd.DataFrame({"subject": subject, "time": times // tick * tick if tick else times}))
    return pd.concat(parts, ignore_index=True).assign(event="press")


def fitted(events, model="vigor", **options):
    return motivlab.fit(events, model, **{"schedule": "RR10", "workers": 1} | options)


def test_estimates_and_intervals_match_scipys():
    gaps = draws(300)
    row = fitted(table(gaps)).subjects.iloc[0]
    _, shape, _, scale = stats.geninvgauss.fit(gaps, fp=1, floc=0)
    assert (row.best_latency, row.cost_term) == pytest.approx((scale, shape * scale / 2), rel=2e-3)
    assert row.opportunity_term == pytest.approx(row.cost_term / row.best_latency**2)
    law = LatencyLaw(row.cost_term, row.opportunity_term, 1, 0.05, 60)
    assert row.log_likelihood == pytest.approx(law.logpdf(gaps).sum(), abs=0.01)
    assert (row.aic, row.bic) == pytest.approx(np.array([4, 2 * math.log(300)]) - 2 * row.log_likelihood)
    for cost in (row.cost_term_low, row.cost_term_high):
        profile = optimize.minimize_scalar(
            lambda price, c=cost: -LatencyLaw(c, price).logpdf(gaps).sum(), bounds=(1, 20)
        )
        assert 2 * (row.log_likelihood + profile.fun) == pytest.approx(stats.chi2.ppf(0.95, 1), abs=0.05)


def test_a_coarse_clock_with_zero_intervals():
    events = table(draws(4000, best=0.9, sharpness=2), tick=1)
    row = fitted(events).subjects.iloc[0]
    assert (row.resolution, row.observations, row.verdict) == (1, 4000, "ok")
    assert (row.best_latency, row.cost_term) == pytest.approx((0.9, 1.8), rel=0.1)
    law, expected = LatencyLaw(row.cost_term, row.opportunity_term, 1, 0.05, 60), 0
    ticks, counts = np.unique(np.diff(events["time"]), return_counts=True)
    assert ticks[0] == 0
    for k, count in zip(ticks, counts):
        chance = integrate.quad(lambda t, k=k: law.pdf(t) * (1 - abs(t - k)), k - 1, k + 1, points=[k])[0]
        expected += count * math.log(chance)
    assert row.log_likelihood == pytest.approx(expected, abs=0.01)


def test_what_the_clock_hides_is_not_given_as_a_number():
    row = fitted(table(draws(200, best=0.15), tick=1)).subjects.iloc[0]
    assert math.isnan(row.cost_term)
    assert row.cost_term_high == math.inf
    assert "not identified" in row.remarks


def test_random_pressing_shows_the_price_of_time_alone():
    row = fitted(table(0.05 + np.random.default_rng(0).exponential(5, 200), tick=1)).subjects.iloc[0]
    assert (row.cost_term_low, row.best_latency_low) == (0, 0)
    assert row.opportunity_term_low < 0.2 < row.opportunity_term_high < 0.3


@pytest.mark.parametrize("share", [0.003, 0.3])
def test_pauses_do_not_move_the_estimates(share):
    gaps, rng = draws(1500, best=0.4), np.random.default_rng(1)
    gaps += (rng.random(1500) < share) * rng.gamma(3, 3, 1500)
    row = fitted(table(gaps, tick=0.01)).subjects.iloc[0]
    assert (row.best_latency, row.cost_term) == pytest.approx((0.4, 1.6), rel=0.1)
    assert row.pause_share == pytest.approx(share, abs=0.03)
    assert row.pause_share > 0


def test_every_interval_is_used_or_counted():
    events = table([*draws(60), 0.01, 500, 1])
    times = events["time"].to_numpy()
    extra = pd.DataFrame({"subject": 0, "time": [times[9], times[19] + 0.001, times[30] + 0.001]})
    events = pd.concat([extra.assign(event=["reward", "reward", "poke"]), events]).sort_values(
        "time", kind="stable"
    )
    found = fitted(events, schedule="FR32")
    row = found.subjects.iloc[0]
    assert (row.presses, row.observations) == (64, 58)
    assert (row.after_reward, row.interrupted, row.too_short, row.too_long) == (2, 1, 1, 1)
    assert "2 follow a reward, 1 hold another event, 1 are under 0.05 s, 1 are over 60 s" in " ".join(
        found.notes
    )
    assert "should earn about 32 rewards, not 2" in fitted(events, schedule="FR2").subjects["remarks"][0]


def test_poor_and_unfit_subjects_are_marked_and_stop_nobody():
    rng = np.random.default_rng(0)
    lives = [
        draws(400),
        rng.permutation([*draws(200, 0.5, 100), *draws(200, 1.0, 100)]),
        draws(400) * np.linspace(0.6, 1.6, 400),
        draws(5),
        [*draws(50), -3],
    ]
    found = fitted(table(*lives))
    assert found.subjects["verdict"].tolist() == ["ok", "poor", "poor", "not fitted", "not fitted"]
    for remark, cause in zip(
        found.subjects["remarks"][1:], ["misses", "drifts", "too few presses", "backwards"]
    ):
        assert cause in remark
    assert "POORLY" in repr(found)
    assert [axes.get_title() for axes in found.plot().axes] == ["0: ok", "1: POOR FIT", "2: POOR FIT"]


def test_models_are_compared():
    found = fitted(table(draws(300), np.random.default_rng(0).exponential(2, 100)), ["exponential", "vigor"])
    assert found.comparison[["model", "best_for"]].to_numpy().tolist() == [["vigor", 1], ["exponential", 1]]


def test_fixed_parameters():
    gaps = draws(300)
    row = fitted(table(gaps), fixed={"cost_term": 5, "inverse_temperature": 2}).subjects.iloc[0]
    price = optimize.minimize_scalar(lambda price: -LatencyLaw(5, price).logpdf(gaps).sum(), bounds=(1, 20)).x
    assert (row.opportunity_term, row.time_price) == pytest.approx((price, price / 2), rel=1e-3)
    assert "cost_term" not in row
    row = fitted(table(gaps), fixed={"cost_term": 5, "best_latency": 1}).subjects.iloc[0]
    assert row.log_likelihood == pytest.approx(LatencyLaw(5, 5).logpdf(gaps).sum(), abs=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"schedule": each}, "no likelihood") for each in ("RI30", "FI10", "PR", "FR5/FR5", "EXT")),
        ({"schedule": None}, "needs the schedule"),
        ({"free": ["inverse_temperature"]}, "can't part"),
        ({"fixed": {"cost": 1}}, "Did you mean 'cost_term'"),
        ({"resolution": 1}, "finer than the resolution"),
        ({"model": "vigour"}, "Did you mean 'vigor'"),
        ({"model": ["vigor", "dual"]}, "agents to choices"),
        ({"env": "FreeOperant-v0"}, "no part"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        fitted(table(draws(50)), **options)


def test_the_vigor_agents_own_latencies_are_recovered():
    found = motivlab.recover("vigor", subjects=30, workers=1)
    summary = found.summary.set_index("parameter")
    assert summary["relative_error"]["best_latency"] < 0.05
    assert summary["coverage"].min() > 0.8
    assert len(found.plot().axes) == 3


def test_a_recorded_run_brings_its_schedule():
    options = {"schedule": "FR16", "session_seconds": 600}
    result = motivlab.run("FreeOperant-v0", "vigor", env_kwargs=options, subjects=1, record=True)
    row = motivlab.fit(result, "vigor").subjects.iloc[0]
    assert row.verdict == "ok"
    assert row.best_latency == pytest.approx(math.sqrt(0.2 / 8.07043), rel=0.04)  # R* by the closed form


def test_a_sweep_brings_the_options_that_it_held_constant():
    options = {"env_kwargs": {"schedule": "FR16", "min_latency": 0.4}, "subjects": 1, "record": True}
    result = motivlab.sweep("FreeOperant-v0", "vigor", grid={"env.food_utility": [50, 100]}, **options)
    found = motivlab.fit(result, "vigor")
    assert found.held["vigor"] == {"latency_range": (0.4, 60)}
    assert found.comparison["poor"][0] == 0


def test_binned_presses_get_no_confident_estimate():
    files = Path(__file__).parents[2] / "reference" / "fitting"
    exact, binned = (
        fitted(motivlab.read_events(files / f"presses_{name}.csv"), schedule="RR20").subjects.iloc[0]
        for name in ("exact", "binned")
    )
    assert (exact.verdict, exact.best_latency) == ("ok", pytest.approx(0.25, abs=0.005))
    assert binned.verdict == "poor"
    assert math.isnan(binned.best_latency)
    assert "at most one press in each 1 s" in binned.remarks


@pytest.mark.parametrize(("best", "tick"), [(0.3, 0.5), (0.8, 1), (1.0, 2), (0.1, 0.1)])
def test_binning_is_told_from_rounding(best, tick):
    rounded = table(draws(600, best), tick=tick)
    assert "at most one press" not in fitted(rounded).subjects["remarks"][0]
    assert "at most one press" in fitted(rounded.drop_duplicates()).subjects["remarks"][0]


def test_sessions_stay_apart():
    fast, slow = draws(100, 0.5), draws(100, 2.0, seed=1)
    alone = fitted(table(fast, slow)).subjects
    days = table(fast, slow).rename(columns={"subject": "session"}).assign(subject="R1")
    separate = fitted(days).subjects
    assert separate["session"].tolist() == [0, 1]
    assert separate["best_latency"].tolist() == alone["best_latency"].tolist()
    joined = fitted(days.assign(date=days["session"].map({0: "Monday", 1: "Friday"}), session=1)).subjects
    assert joined["date"].tolist() == ["Monday", "Friday"]
    days["time"] += days["session"] * (fast.sum() + 1)  # one clock, and still no interval between sessions
    assert fitted(days, sessions="pooled").subjects["observations"].tolist() == [200]


def test_infusions_are_rewards():
    events = table(draws(99))
    events = pd.concat([events, events[4::10].assign(event="infusion")]).sort_values("time", kind="stable")
    assert fitted(events, schedule="FR10").subjects["after_reward"][0] == 10


def test_a_subject_that_no_model_fitted_is_no_tie_in_the_confusion():
    found = motivlab.recover(["vigor", "exponential"], subjects=10, presses=23, workers=1)
    bic = found.fits["vigor"].subjects.pivot(index="subject", columns="model", values="bic").dropna()
    assert 0 < len(bic) < 10
    assert found.confusion.loc["vigor", "vigor"] == (bic["vigor"] < bic["exponential"]).mean()
