import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from gym_vigor import Chamber, LatencyLaw
from gym_vigor.exact import UnsolvableError, latency_quadrature, long_run, solve
from motivcore.checks import InputError

# From an independent solver: R*, the best latency of a repeated press, and Eq. 3's presses and share of R*.
REFERENCE = {
    "FR1": (14.06633, None, 9.13, 0.996),
    "FR4": (12.56783, 0.126, 34.07, 0.990),
    "FR16": (8.07043, 0.157, 99.93, 0.961),
    "FR64": (1.84704, 0.329, 102.46, 0.818),
    "RR5": (12.10577, 0.129, 41.58, 0.988),
    "RR10": (10.04999, 0.141, 73.34, 0.976),
    "RI10": (7.68305, 1.093, 25.0, 0.989),
    "RI30": (2.99900, 2.319, 12.9, 0.971),
    "RI60": (1.7206, None, 7.9, 0.905),
    "RI40/RI120": (2.996, None, 8.9 + 2.9, 0.955),
}


def press_until_paid(states, features):
    return np.eye(3)[states % 2, :, None], 2.0


@pytest.mark.parametrize("schedule", REFERENCE)
def test_reference_values(schedule):
    rate, latency, presses, share = REFERENCE[schedule]
    solution = solve(Chamber(schedule))
    found = solution.long_run(solution.softmax(3))
    assert solution.optimal_rate == pytest.approx(rate, rel=1e-3)
    assert found["presses_per_minute"] == pytest.approx(presses, rel=0.015 if "RI" in schedule else 0.001)
    assert found["reward_rate"] / solution.optimal_rate == pytest.approx(share, abs=0.002)
    if latency:
        assert solution.best(0, [0, 0])[1][0, 0] == pytest.approx(latency, abs=0.001)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.sampled_from(["RR", "FR"]),
    st.sampled_from([1, 2, 7, 40, 200, 1000]),
    st.floats(1, 3000),
    st.floats(0, 20),
    st.floats(0.05, 0.9),
)
def test_closed_form_on_ratios(kind, n, food, eating, repeat):
    chamber = Chamber(f"{kind}{n}", food, eating_time=eating, repeat_vigor_cost=repeat, min_latency=1e-4)
    gain, effort = max(food - 0.1 * n - 0.5, 0), (n - 1) * math.sqrt(repeat) + 2
    working = (gain / (effort + math.sqrt(effort**2 + eating * gain))) ** 2
    assert solve(chamber).optimal_rate == pytest.approx(max(working, 0.6**2 / (4 * repeat)), rel=1e-4)


def test_a_rate_below_zero_means_doing_the_cheapest_thing_slowly():
    solution = solve(Chamber("RI30", food_utility=0, other_utility=0))
    assert solution.optimal_rate == pytest.approx(-0.2 / 60 / 60, rel=1e-4)
    assert solution.long_run(solution.greedy())["other_latency"] == pytest.approx(60)
    assert np.isfinite(list(solution.long_run(solution.softmax(3)).values())).all()


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.sampled_from(["RR20", "FR30", "RI2", "RI500", "EXT", "FR3/RI20"]),
    st.sampled_from([-5, 0, 1, 100, 1e4]),
    *[st.sampled_from([0, 0.03, 0.8, 5])] * 5,
)
def test_the_greedy_policy_earns_the_optimal_rate_and_the_softmax_less(
    schedule, food, other, press, repeat, switch, eating
):
    costs = {"press_cost": press, "repeat_vigor_cost": repeat, "switch_vigor_cost": switch}
    solution = solve(Chamber(schedule, food, other, eating_time=eating, **costs))
    greedy, soft = (
        solution.long_run(each)["reward_rate"] for each in (solution.greedy(), solution.softmax(3))
    )
    assert greedy == pytest.approx(solution.optimal_rate, rel=1e-4, abs=1e-5)
    assert soft <= greedy + 1e-5


def test_a_fixed_latency_on_an_interval_is_scored_as_by_renewal():
    # After poking (2 s) and eating (6 s) the first press comes 10 s after the last; the others 2 s apart.
    presses = 1 + math.exp(-10 / 30) / (1 - math.exp(-2 / 30))
    reward, seconds = 100 - 0.5 - 2 / 2 - 0.1 * presses - (presses - 1) * 0.2 / 2, 8 + 2 * presses
    found = long_run(Chamber("RI30"), press_until_paid)
    assert found["reward_rate"] == pytest.approx(reward / seconds, rel=1e-6)
    assert found["presses_per_minute"] == pytest.approx(60 * presses / seconds, rel=1e-6)
    assert found["rewards_per_minute"] == pytest.approx(60 / seconds, rel=1e-6)


def test_a_policy_with_a_density_of_latencies():
    chamber, law = Chamber("FR1"), stats.gamma(9, scale=0.2)
    latencies, widths = latency_quadrature(chamber)
    found = long_run(
        chamber, lambda s, f: (press_until_paid(s, f)[0] * law.pdf(latencies) * widths, latencies)
    )
    assert found["reward_rate"] == pytest.approx((99.4 - 2 / (8 * 0.2)) / (6 + 2 * 1.8), rel=1e-6)


def test_only_other_on_a_fixed_ratio_has_one_rate():
    found = long_run(Chamber("FR16"), lambda states, features: (np.eye(3)[None, 2, :, None], 2.0))
    assert (found["reward_rate"], found["presses_per_minute"]) == pytest.approx(((0.6 - 0.1) / 2, 0))


@pytest.mark.parametrize(
    "answer",
    [
        (np.ones((1, 3, 1)), 1),
        (np.full((1, 3, 1), 1 / 3), 61),
        (np.full((1, 3, 1), np.nan), 1),
        (np.ones(3) / 3, 1),
    ],
)
def test_bad_policies_are_refused(answer):
    with pytest.raises(InputError, match="policy's"):
        long_run(Chamber(), lambda states, features: answer)


@pytest.mark.parametrize("schedule", ["FI30", "PR", "RI30/PR2", "FR20001", "FR101/RI30"])
def test_the_solver_says_what_it_cannot_solve(schedule):
    with pytest.raises(UnsolvableError, match="solver"):
        solve(Chamber(schedule))


def test_equal_chambers_share_one_solution():
    assert solve(Chamber("ri 30", food_utility=100)) is solve(Chamber("RI30"))


@pytest.mark.parametrize(("cost", "price", "beta"), [(0.2, 10, 3), (3, 0.01, 0.1), (1, 14, 20)])
def test_the_latency_law_is_a_generalised_inverse_gaussian(cost, price, beta):
    law = LatencyLaw(cost, price, beta)
    known = stats.geninvgauss(1, 2 * beta * math.sqrt(cost * price), scale=math.sqrt(cost / price))
    points = law.mode * np.array([0.7, 1, 1.5])
    assert law.logpdf(points) == pytest.approx(known.logpdf(points), rel=1e-6)
    assert law.cdf(points) == pytest.approx(known.cdf(points), abs=1e-6)
    assert law.mean() == pytest.approx(known.mean())
    peak = optimize.minimize_scalar(lambda x: -known.logpdf(x), bounds=points[::2])
    assert law.mode == pytest.approx(peak.x, rel=1e-3)
    cut = LatencyLaw(cost, price, beta, *points[::2])
    assert cut.pdf([points[0] / 2, points[1]]) == pytest.approx(
        [0, known.pdf(points[1]) / np.ptp(known.cdf(points))]
    )
