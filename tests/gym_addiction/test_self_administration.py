import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env as check_for_sb3

import gym_vigor
import motivlab
from gym_addiction import Day

BOX = "SelfAdministration-v0"
REST, DRUG, INACTIVE, FOOD = range(4)
MIXED = [
    Day(hours=0.02, schedule="RR2", shock=1, shock_chance=0.5),
    Day(hours=0.03, schedule="PR", prime=1, food=2),
    Day(hours=0.01, schedule="RI10", cue=False),
]


def walk(actions, *days, **options):
    """Return the observations, rewards and infos."""
    env = gym.make(BOX, days=days or [Day()], **options)
    env.reset(seed=0)
    observations, rewards, _, _, infos = zip(*map(env.step, actions))
    return list(observations), list(rewards), infos


def steps_with(flag, infos):
    return [step for step, info in enumerate(infos) if info[flag]]


def run(days, env=BOX, **options):
    options = {"subjects": 2, "workers": 1, "env_kwargs": {"days": days, **options.pop("box", {})}} | options
    return motivlab.run(env, "random", **options)


def test_both_checkers_pass_without_a_warning_and_plain_sb3_trains():
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(BOX).unwrapped)
        check_for_sb3(gym.make(BOX))
    model = PPO("MlpPolicy", gym.make(BOX), n_steps=64, learning_rate=0.01, seed=0, device="cpu").learn(640)
    assert model.predict(0, deterministic=True)[0] == DRUG


def test_an_infusion_pays_and_starts_a_timeout_in_which_presses_only_cost():
    seen, rewards, infos = walk([INACTIVE, DRUG, DRUG, FOOD, REST, REST, DRUG, DRUG], Day(dose=1.5, food=3))
    assert seen == [0, 1, 2, 3, 4, 5, 0, 1]
    assert rewards == pytest.approx([-0.02, 1.98, -0.02, -0.02, 0, 0, -0.02, 1.98])
    assert steps_with("dose", infos) == steps_with("cue", infos) == [1, 7]
    assert (infos[1]["amount"], infos[1]["drug_reward"]) == (1.5, 2)


@pytest.mark.parametrize(
    ("day", "action", "observation", "reward", "flags"),
    [
        (Day(dose=0, cue=False), DRUG, 0, -0.02, {"press"}),
        (Day(dose=0), DRUG, 1, -0.02, {"press", "cue"}),
        (Day(shock=4, cue=False), DRUG, 0, -3.02, {"press", "dose", "first_hour_dose", "shock"}),
        (Day(shock=4, schedule="FR2"), DRUG, 0, -0.02, {"press"}),
        (Day(), FOOD, 0, -0.02, set()),
        (Day(food=2), FOOD, 1, 1.98, {"food", "cue"}),
    ],
)
def test_what_a_first_press_does(day, action, observation, reward, flags):
    seen, rewards, (info,) = walk([action], day)
    assert (seen, rewards) == ([observation], [pytest.approx(reward)])
    assert {name for name, value in info.items() if value is True} == flags


def test_shocks_come_with_their_probability():
    *_, infos = walk([DRUG] * 900, Day(shock=1, shock_chance=0.3, cue=False))
    assert len(steps_with("shock", infos)) == pytest.approx(270, abs=45)


class EveryThird(gym_vigor.Schedule):
    def chance(self, lever):
        return lever.presses == 3


@pytest.mark.parametrize(
    ("schedule", "paid"),
    [("FR3", [2, 10, 18]), (EveryThird(), [2, 10, 18]), ("PR", [0, 7, 16]), ("FI30", [8, 16]), ("EXT", [])],
)
def test_schedules_skip_the_timeout_and_start_afresh_each_day(schedule, paid):
    day = Day(hours=80 / 3600, schedule=schedule)
    *_, infos = walk([DRUG] * 40, day, day)
    assert steps_with("dose", infos) == paid + [20 + step for step in paid]


def test_a_python_schedule_gives_the_same_population():
    own, built_in = (run([Day(hours=0.1, schedule=each)]).windows for each in (EveryThird(), "FR3"))
    assert own.equals(built_in)


@pytest.mark.parametrize("options", [{}, {"elimination": 1e-4}, {"absorption": 2e-4, "elimination": 2e-4}])
def test_the_level_follows_the_kinetics_through_sessions_and_nights(options):
    day = Day(hours=0.01, prime=0.5)
    *_, infos = walk([REST, DRUG, *[REST] * 7] * 2, day, day, **options)
    absorption, elimination = options.get("absorption", 0.12), options.get("elimination", 0.007)
    level, depot, levels = 0, 0, []
    for step in range(2 * 21_600):
        depot += {0: 0.5, 1: 0.75}.get(step % 21_600, 0)
        level, depot = level + absorption * depot - elimination * level, depot * (1 - absorption)
        levels += [level] * (step % 21_600 in (*range(8), 21_599))
    assert [info["level"] for info in infos] == pytest.approx(levels, rel=1e-9, abs=1e-20)
    assert [info["away"] for info in infos] == ([0] * 8 + [86_400 - 36]) * 2


@pytest.mark.parametrize("step_seconds", [4, 1])
def test_the_half_life_is_6_6_minutes_whatever_the_step(step_seconds):
    *_, infos = walk([REST] * (1000 // step_seconds), Day(prime=1), step_seconds=step_seconds)
    assert infos[996 // step_seconds]["level"] / infos[600 // step_seconds]["level"] == pytest.approx(
        0.5, 0.01
    )


def test_a_progressive_day_ends_an_hour_after_the_last_infusion():
    *_, infos = walk([REST, DRUG, *[REST] * 901], Day(hours=6, schedule="PR"), Day())
    assert [info["day"] for info in infos] == [1] * 901 + [2] * 2
    assert infos[900]["away"] == 86_400 - 3604


def test_each_day_is_a_window_even_if_it_ends_early(assert_same):
    days = [Day(hours=1.5), Day(hours=6, schedule="PR1,3,10000", name="test"), {"name": "x", "repeat": 2}]
    result = run(days, record=True)
    assert result.windows.window.tolist() == ["day 1", "test", "x 1", "x 2"] * 2
    for row in result.windows.itertuples():
        steps = result.steps.query(f"subject == {row.subject} and day == {row.day}")
        assert row.duration == 4 * len(steps)
        assert row.reward_rate == pytest.approx(steps.reward.sum() / (4 * len(steps)))
        assert (row.infusions, row.first_hour_infusions) == (steps.dose.sum(), steps.dose[:900].sum())
        assert (row.active_presses, row.inactive_presses) == tuple(steps.action.value_counts()[[1, 2]])
        assert row.intake == 0.75 * row.infusions
        assert (
            row.breakpoint == 3 and row.duration < 4000 if row.window == "test" else np.isnan(row.breakpoint)
        )
    plain = run(days, lambda days: gym.Wrapper(gym.make(BOX, days=days)), record=True)
    assert_same(result, plain)


def test_days_stay_apart_when_the_step_is_no_exact_float():
    box = {"step_seconds": 0.7, "timeout_seconds": 2.1}
    assert set(run([Day(hours=0.35)] * 12, box=box).windows.steps) == {1800}


def test_events_have_the_day_as_their_session():
    result = run(MIXED, record=True)
    events = result.events
    assert set(events.event) == {"press", "inactive", "infusion", "cue", "food", "shock"}
    infusions, dosed = events.query("event == 'infusion'"), result.steps.query("dose")
    assert infusions.session.tolist() == (dosed.time // 86_400 + 1).tolist()
    assert infusions.time.tolist() == (dosed.time % 86_400).tolist()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_continues_the_experiment(duplicate):
    env = gym.make(BOX, days=MIXED)
    env.reset(seed=1)
    env.step(DRUG)
    twin = duplicate(env)
    assert [env.step(DRUG) for _ in range(53)] == [twin.step(DRUG) for _ in range(53)]
    with pytest.raises(gym.error.ResetNeeded):
        env.step(DRUG)


def test_only_days_to_come_can_be_replanned():
    env = gym.make(BOX, days=[MIXED[0], Day()])
    env.reset(seed=0)
    env.step(REST)
    with pytest.raises(ValueError, match="start with the 1 that have begun"):
        env.replan([Day()] * 2)
    env.replan([MIXED[0], Day(dose=3)])
    assert [env.step(action)[4]["amount"] for action in [REST] * 17 + [DRUG]][-1] == 3


def test_the_vector_env_equals_single_envs_across_episodes():
    native, plain = (gym.make_vec(BOX, 3, mode, days=MIXED) for mode in ("vector_entry_point", "sync"))
    np.testing.assert_equal(native.reset(seed=5), plain.reset(seed=5))
    for actions in np.random.default_rng(0).integers(4, size=(130, 3)):
        (*ours, info), (*theirs, expected) = native.step(actions), plain.step(actions)
        np.testing.assert_equal((ours, {key: info[key] for key in expected}), (theirs, expected))


def test_rendering_shows_the_cue():
    frames = {}
    for mode in ("ansi", "rgb_array"):
        env = gym.make(BOX, days=[Day(hours=8 / 3600)], render_mode=mode)
        env.reset(seed=0)
        frames[mode] = [env.render(), *((env.step(DRUG), env.render())[1] for _ in range(2))]
    assert ["cue on" in text for text in frames["ansi"]] == [False, True, False]
    assert [tuple(image[84, 80]) == (255, 210, 63) for image in frames["rgb_array"]] == [False, True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"days": [{"dose": -1}]}, "Day 1: dose must be .* at least 0.*got -1"),
        ({"days": [{}, {"hours": 25}]}, "Day 2: hours must be .* at most 24; got 25"),
        ({"days": [{"hours": 1e-4}]}, "hours must cover a step of 4 s"),
        ({"days": []}, r"one day or more.*got \[\]"),
        ({"days": Day()}, "must be a list"),
        ({"days": [6]}, "a Day or a dict.*got 6"),
        ({"days": [{"hour": 6}]}, "'hour'. Did you mean 'hours'.*repeat"),
        ({"days": [{"cue": "no"}]}, "True or False; got 'no'"),
        ({"days": [{"schedule": "FR1/FR2"}]}, "Unknown schedule 'FR1/FR2'. Allowed: RR10"),
        ({"days": [{"repeat": 10_000}] * 1000}, "at most 10,000 days"),
        ({"days": [{}, {"name": "day 1"}]}, "both be called 'day 1'"),
        ({"timeout_seconds": 21}, "whole number of steps of 4 s, such as 20; got 21"),
        ({"timeout": 20}, "Did you mean 'timeout_seconds'"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        motivlab.run(BOX, "random", env_kwargs=options)


def test_a_misspelt_field_of_a_day_lists_the_fields():
    with pytest.raises(ValueError, match=r"'doze'. Did you mean 'dose'.*Allowed: hours, dose"):
        Day(doze=1)
