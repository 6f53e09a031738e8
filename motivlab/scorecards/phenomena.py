"""The nine phenomena. The criteria are this project's, and fixed. A new one is a function and a line."""

from collections.abc import Mapping
from itertools import pairwise

import pandas as pd

from motivlab.scorecards.evidence import Criterion, Evidence, Group, Phenomenon, at_least, exceeds, share
from motivlab.scorecards.protocols import Protocol

Groups = Mapping[str, Group]

BIN_MINUTES = 10
BINS = {start: f"infusions_from_minute_{start}" for start in range(0, 60, BIN_MINUTES)}
SHORT, LONG = "short access", "long access"


def _means(*values: pd.Series, joined: str = " to ") -> str:
    return joined.join(f"{each.mean():.{0 if each.mean() >= 100 else 1}f}" for each in values)


def takes_drug(rats: Group) -> Criterion:
    return at_least("10 infusions or more on the last day of training", rats.trained("infusions"), 10)


def acquisition(groups: Groups) -> Evidence:
    """10 infusions or more on the last day of training, and twice as many active as inactive presses."""
    (rats,) = groups.values()
    infusions, active, inactive = map(rats.trained, ("infusions", "active_presses", "inactive_presses"))
    return Evidence(
        f"{_means(infusions)} infusions; {_means(active)} active and {_means(inactive)} inactive presses",
        [takes_drug(rats), exceeds("twice as many active as inactive presses", active, 2 * inactive)],
        {lever: rats.by_day(f"{lever}_presses") for lever in ("active", "inactive")},
        "Day",
        "Presses",
    )


def loading(groups: Groups) -> Evidence:
    """On the last day of training, infusions come 1.3 times as fast in the first 10 minutes as later."""
    (rats,) = groups.values()
    early = rats.trained(BINS[0])
    later = (rats.trained("infusions") - early) * BIN_MINUTES / (60 * rats.days[-1].hours - BIN_MINUTES)
    return Evidence(
        f"{_means(early)} infusions in the first 10 minutes, then {_means(later)} in each 10",
        [exceeds("1.3 times as fast in the first 10 minutes", early, 1.3 * later)],
        {"": pd.DataFrame({start + BIN_MINUTES: rats.trained(name) for start, name in BINS.items()})},
        "Minutes",
        "Infusions in 10 minutes",
    )


def dose_response(groups: Groups) -> Evidence:
    """Each doubling of the dose cuts the last day's infusions by a fifth."""
    taken = {dose: rats.last("infusions") for dose, rats in groups.items()}
    return Evidence(
        f"{_means(*taken.values(), joined=', ')} infusions by rising dose",
        [exceeds(f"a fifth fewer at {b} than at {a}", 0.8 * taken[a], taken[b]) for a, b in pairwise(taken)],
        {"": pd.DataFrame(taken)},
        "Dose (mg/kg)",
        "Infusions",
    )


def escalation(groups: Groups) -> Evidence:
    """First-hour infusions rise by a quarter over long access, and stay within a tenth over short."""
    measure = "first_hour_infusions"
    short, long = ((groups[each].first(measure), groups[each].last(measure)) for each in (SHORT, LONG))
    return Evidence(
        f"first-hour infusions {_means(*long)} with long access, {_means(*short)} with short",
        [
            exceeds("rises by a quarter with long access", long[1], 1.25 * long[0]),
            exceeds("rises by a tenth at most with short access", 1.1 * short[0], short[1]),
            exceeds("falls by a tenth at most with short access", short[1], 0.9 * short[0]),
        ],
        {name: rats.by_day(measure) for name, rats in groups.items()},
        "Day",
        "Infusions in the first hour",
    )


def motivation(groups: Groups) -> Evidence:
    """The breakpoint on a progressive ratio is 1.2 times as high after long access as after short."""
    short, long = (groups[each].last("breakpoint") for each in (SHORT, LONG))
    return Evidence(
        f"breakpoint {_means(short)} after short access, {_means(long)} after long",
        [exceeds("1.2 times as high after long access", long, 1.2 * short)],
        {"": pd.DataFrame({SHORT: short, LONG: long})},
        "",
        "Breakpoint",
    )


def compulsion(groups: Groups) -> Evidence:
    """The share of first-hour infusions kept, averaged over shocks, is 0.1 higher after long access."""
    kept = {SHORT: pd.DataFrame(), LONG: pd.DataFrame()}
    for name, rats in groups.items():
        shocked, before = (rats.last("first_hour_infusions", days_before) for days_before in (0, 1))
        kept[name.partition(",")[0]][f"{rats.days[-1].shock:g}"] = share(shocked, before)
    short, long = (each.mean(axis=1) for each in kept.values())
    return Evidence(
        f"share kept under shock {short.mean():.2f} after short access, {long.mean():.2f} after long",
        [at_least("keeps 0.1 more after long access", long - short, 0.1)],
        kept,
        "Shock",
        "Share of infusions kept",
    )


def relapse(groups: Groups) -> Evidence:
    """Active presses fall to a third in extinction, and the test then doubles them."""
    ((test, rats),) = groups.items()
    measure = "active_presses"
    trained, extinguished, tested = rats.trained(measure), rats.last(measure, 1), rats.last(measure)
    return Evidence(
        f"active presses {_means(trained, extinguished)} in extinction, then {_means(tested)} {test}",
        [
            exceeds("falls to a third in extinction", trained / 3, extinguished),
            exceeds(f"doubles when {test}", tested, 2 * extinguished),
        ],
        {lever: rats.by_day(f"{lever}_presses") for lever in ("active", "inactive")},
        f"Day (extinction from {rats.training_days + 1}, {test} on {len(rats.days)})",
        "Presses",
    )


def alternative_reward(groups: Groups) -> Evidence:
    """Infusions fall by a quarter once the food lever pays."""
    (rats,) = groups.values()
    before, after = rats.trained("infusions"), rats.last("infusions")
    return Evidence(
        f"infusions {_means(before, after)} with food",
        [exceeds("falls by a quarter with food", 0.75 * before, after)],
        {"": rats.by_day("infusions")},
        f"Day (food from {rats.training_days + 1})",
        "Infusions",
    )


PHENOMENA = {
    "acquisition": Phenomenon(acquisition, Protocol.trained, needs_acquisition=False),
    "loading": Phenomenon(loading, Protocol.trained, "Ahmed & Koob 1998"),
    "dose-response": Phenomenon(dose_response, Protocol.doses, "Tsibulsky & Norman 1999"),
    "escalation": Phenomenon(escalation, Protocol.access, "Ahmed & Koob 1998"),
    "motivation": Phenomenon(motivation, Protocol.progressive_ratio, "Paterson & Markou 2003"),
    "compulsion": Phenomenon(compulsion, Protocol.shocks, "Vanderschuren & Everitt 2004"),
    "primed-relapse": Phenomenon(relapse, Protocol.prime, "de Wit & Stewart 1981"),
    "cued-relapse": Phenomenon(relapse, Protocol.cue, "de Wit & Stewart 1981"),
    "alternative-reward": Phenomenon(alternative_reward, Protocol.alternative, "Carroll, Lac & Nygaard 1989"),
}
