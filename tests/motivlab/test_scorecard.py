import threading

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import agents
import motivlab
from gym_addiction import Day
from motivlab.cli.app import app
from motivlab.scorecards.evidence import Evidence, Group, Phenomenon, at_least, exceeds, share, verdict_of
from motivlab.scorecards.phenomena import BINS, PHENOMENA
from motivlab.scorecards.protocols import Protocol

BRIEF = Protocol(long_hours=1.5, training_days=1, dose_days=1, access_days=1, extinction_days=1, food_days=1)


def judged(name, values):
    """Judge made-up rats. `values(group)` gives each measure's last days; earlier days are as the first."""
    groups = {}
    for group, days in PHENOMENA[name].groups(Protocol()).items():
        days = [Day()] * 7 + days
        rows = {key: [each[0]] * (len(days) - len(each)) + each for key, each in values(group).items()}
        measures = {key: np.zeros((3, len(days))) for key in (*BINS.values(), "inactive_presses")}
        groups[group] = Group(days, 7, measures | {key: np.tile(row, (3, 1)) for key, row in rows.items()})
    return verdict_of(PHENOMENA[name].judge(groups).criteria)


def by_access(measure, short, long):
    return lambda group: {measure: short if group.startswith("short") else long}


def same(**measures):
    return lambda group: measures


FIRST_HOUR, DOSES = "first_hour_infusions", ["0.1875", "0.375", "0.75", "1.5"]
# For each criterion: rats that just meet it at the first value, and just miss it at the second.
EDGES = [
    ("acquisition", lambda x: same(infusions=[x], active_presses=[20]), 10, 9.9),
    ("acquisition", lambda x: same(infusions=[10], active_presses=[20], inactive_presses=[x]), 10, 10.1),
    ("loading", lambda x: same(infusions=[x + 50], infusions_from_minute_0=[x]), 13, 12.9),
    ("dose-response", lambda x: lambda g: {"infusions": [[x, 100, 50, 20][DOSES.index(g)]]}, 125, 124),
    ("dose-response", lambda x: lambda g: {"infusions": [[200, 100, x, 20][DOSES.index(g)]]}, 80, 81),
    ("dose-response", lambda x: lambda g: {"infusions": [[200, 100, 50, x][DOSES.index(g)]]}, 40, 41),
    ("escalation", lambda x: by_access(FIRST_HOUR, [20], [20, x]), 25, 24.9),
    ("escalation", lambda x: by_access(FIRST_HOUR, [20, x], [20, 40]), 22, 22.1),
    ("escalation", lambda x: by_access(FIRST_HOUR, [20, x], [20, 40]), 18, 17.9),
    ("motivation", lambda x: by_access("breakpoint", [50], [x]), 60, 59),
    ("compulsion", lambda x: by_access(FIRST_HOUR, [10, 4], [20, x]), 10, 9.9),
    *(
        (name, lambda x: same(active_presses=[30, x, 40]), 10, 10.1)
        for name in PHENOMENA
        if "relapse" in name
    ),
    *((name, lambda x: same(active_presses=[30, 5, x]), 10, 9.9) for name in PHENOMENA if "relapse" in name),
    ("alternative-reward", lambda x: same(infusions=[20, x]), 15, 15.1),
]


@pytest.mark.parametrize(("name", "rats", "enough", "too_little"), EDGES)
def test_each_criterion_can_pass_and_fail(name, rats, enough, too_little):
    assert (judged(name, rats(enough)), judged(name, rats(too_little))) == ("shown", "not shown")


def test_nothing_is_not_an_effect():
    assert judged("cued-relapse", same(active_presses=[30, 0, 0])) == "not shown"
    assert judged("compulsion", by_access(FIRST_HOUR, [0], [0])) == "not shown"


def test_intervals_are_those_of_a_paired_t_test():
    before, after = pd.Series([10, 20, 30, 0]), pd.Series([12, 19, 36, 1])
    found = exceeds("more", after, before)
    assert (found.low, found.high) == pytest.approx(stats.ttest_rel(after, before).confidence_interval())
    assert found.verdict == "inconclusive"
    assert share(after, before).mean() == pytest.approx(68 / 60)


def test_the_homeostatic_rat_matches_an_independent_implementation():
    card = motivlab.scorecard(["homeostatic"], subjects=6, workers=1)
    assert list(card.verdicts) == ["agent", "phenomenon", "measured", "verdict"]
    missing = card.verdicts.query("verdict != 'shown'").phenomenon.tolist()
    assert missing == ["motivation", "compulsion", "cued-relapse"]
    measured = card.verdicts.set_index("phenomenon").measured
    assert measured["dose-response"].startswith("54.0, 27.0, 14.0, 7.0")
    assert measured["compulsion"].count("0.39") == 2
    assert card.days.query("group == 'primed' and day == 15").active_presses.mean() == pytest.approx(
        50, abs=6
    )


class Plain(agents.Agent):
    """Learns through a lambda, and draws from NumPy's global state: both must follow a copy."""

    steps = 0

    def __init__(self, env, *, seed=None):
        super().__init__(env, seed=seed)
        self.values = np.zeros(4)
        self.learn = lambda action, reward: np.add.at(
            self.values, action, 0.01 * (reward - self.values[action])
        )

    def act(self, observation):
        return np.random.randint(4) if self.rng.random() < 0.3 else self.values.argmax()  # noqa: NPY002

    def observe(self, transition):
        Plain.steps += 1
        self.learn(transition.action, transition.reward)


class Uncopyable(Plain):
    def begin(self, steps):
        self.lock = threading.Lock()


def took(groups):
    (rats, *_) = groups.values()
    return Evidence("", [at_least("some", rats.last("infusions"), 1)], {"": rats.by_day("intake")}, "", "")


A, B, C = Day(hours=0.1, schedule="RR2"), Day(hours=0.1, food=2), Day(hours=0.1, shock=3, shock_chance=0.5)
TREE = {"a": [A], "aab": [A, A, B], "aac": [A, A, C], "b": [B], "aab again": [A, A, B], "none": []}


@pytest.mark.parametrize("agent", ["sarsa", "homeostatic", Plain, Uncopyable])
def test_shared_days_give_what_separate_runs_give(agent):
    Plain.steps, options = 0, {"subjects": 2, "seed": 3, "workers": 1}
    card = motivlab.scorecard([agent], phenomena={"tree": Phenomenon(took, TREE)}, protocol=BRIEF, **options)
    if agent is Plain:
        assert Plain.steps == 2 * (900 + 5 * 90)
    for name, days in TREE.items():
        alone = motivlab.run("SelfAdministration-v0", agent, env_kwargs={"days": [Day(), *days]}, **options)
        columns = ["infusions", "active_presses", "inactive_presses", "shocks", "food_rewards"]
        np.testing.assert_array_equal(card.days[card.days.group == name][columns], alone.windows[columns])


class Abstinent(Plain):
    def act(self, observation):
        return 0


def test_every_later_row_needs_acquisition():
    always = Phenomenon(lambda groups: took(groups)._replace(criteria=[]), {"a": [A]})
    card = motivlab.scorecard(
        [Abstinent, "random"], subjects=2, phenomena={"x": always}, protocol=BRIEF, workers=1
    )
    assert card.verdicts.verdict.tolist() == ["not shown", "shown"]
    assert "0.0 infusions after training" in card.verdicts.measured[0]


def test_the_command_prints_the_grid_and_writes_a_report_that_a_smaller_run_keeps(tmp_path):
    def command(*arguments):
        options = ["--subjects", "2", "--workers", "1", "--phenomenon", "loading", "--out", str(tmp_path)]
        return CliRunner().invoke(app, ["scorecard", *arguments, *options], catch_exceptions=False).output

    assert "shown, of 1" in command("homeostatic,learning_rate=0.3", "random")
    page = (tmp_path / "scorecard.html").read_text("utf-8")
    assert page.count("data:image/png") == 2
    assert pd.read_csv(tmp_path / "verdicts.csv").verdict.tolist()[0] == "shown"
    assert str(tmp_path / "2" / "scorecard.html") in command("random")
    assert (tmp_path / "scorecard.html").read_text("utf-8") == page


def test_users_names_stay_text_and_their_files_stay_theirs(tmp_path):
    options = {"subjects": 2, "phenomena": ["acquisition"], "protocol": BRIEF, "workers": 1, "out": tmp_path}
    card = motivlab.scorecard({"=<b>$^$": "random"}, **options)
    assert "=&lt;b&gt;$^$" in card.page.read_text("utf-8")
    assert "'=<b>" in (tmp_path / "verdicts.csv").read_text("utf-8")
    (tmp_path / "days.csv").write_text("mine", "utf-8")
    with pytest.raises(ValueError, match=r"days\.csv would be overwritten"):
        motivlab.scorecard({"=<b>$^$": "random"}, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agents": "redish"}, "must be a list"),
        ({"agents": ["vigor"]}, "needs FreeOperant-v0"),
        ({"subjects": 1}, "from 2 to"),
        ({"phenomena": ["escalate"]}, "Did you mean 'escalation'"),
        ({"phenomena": {"../x": PHENOMENA["loading"]}}, "names of letters"),
        ({"phenomena": {"x": Phenomenon(took, [A])}}, "map names to lists of days"),
        ({"protocol": "low"}, "Allowed: standard, low-dose"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        motivlab.scorecard(**{"agents": ["random"]} | options)
