"""What people see first: reprs, a paper's table, a figure's window, and names that complete."""

import gymnasium as gym
import pytest

import agents
import motivlab

NAMES = ["<b>$a_1$|x", "[y] 50%"]


@pytest.fixture(scope="module")
def result():
    return motivlab.compare("AddictionLinear-v0", dict.fromkeys(NAMES, "optimal"), subjects=4)


def test_a_summary_exports_as_a_papers_table_in_which_names_stay_text(result):
    latex, markdown = result.to_latex("addicted_by_doses"), result.to_markdown("addicted_by_doses")
    # Wilson's interval for 0 of 4 ends at 1.96² / (4 + 1.96²).
    assert r"{}[y] 50\%" in latex
    assert r"b\ensuremath{>}\$a\_1\$" in latex
    assert r"0.0\% (0.0\% to 49.0\%)" in latex
    header, _, first, _ = (
        [cell.strip() for cell in line[2:-2].split(" | ")] for line in markdown.splitlines()
    )
    assert header[1:] == ["subjects", "addicted by doses"]
    assert first == [r"\<b\>\$a\_1\$\|x", "4", "0.0% (0.0% to 49.0%)"]


def test_a_notebook_gets_tables_in_which_names_stay_text(result):
    page = result._repr_html_()
    assert "<td>&lt;b&gt;$a_1$|x</td>" in page
    assert "<b>" not in page


def test_agents_and_envs_say_what_they_are():
    env = gym.make("AddictionLinear-v0", n_aftereffect=25)
    assert repr(env) == (
        "<AddictionLinear-v0: observations Discrete(32); actions Discrete(9); episode 1,050 steps; "
        "made with n_aftereffect=25>"
    )
    agent = agents.make("dual", env, seed=3)
    agent.mb_weight = 0.25
    assert repr(agent).startswith("DualAgent(learning_rate=0.05, ")
    assert "mb_weight=0.25, " in repr(agent)
    assert "Weight of the plan against the habit" in agent._repr_html_()
    assert "healthy_reward" in env._repr_html_()


SHOW = """
import matplotlib
matplotlib.use("template")
import gymnasium, motivlab
from matplotlib import pyplot
from motivcore.output.plotting import panels
gymnasium.spec("FreeOperant-v0"), gymnasium.spec("AddictionLinear-v0")
figure, _ = panels()
pyplot.show = lambda: print(pyplot.gcf() is figure, len(pyplot.get_fignums()))
figure.show(), figure.show()
"""


def test_importing_motivlab_registers_the_ids_and_a_figure_shows(python):
    assert python("-c", SHOW).stdout == "True 1\nTrue 1\n"


@pytest.mark.parametrize("package", ["motivlab", "agents", "gym_vigor", "gym_addiction"])
def test_every_public_name_completes(package):
    module = __import__(package)
    assert set(module.__all__) <= set(dir(module))
    assert not [name for name in module.__all__ if type(getattr(module, name)) is type(module)]
