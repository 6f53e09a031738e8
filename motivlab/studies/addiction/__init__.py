"""Table 1 and Figures 3 to 8 of the addiction paper."""

from motivlab.studies.addiction import budget, early_split, goal_swap, recovery, safe_phase, sweeping, weights
from motivlab.studies.base import Collection

COLLECTION = Collection(
    title="Addiction: Ognibene, Fiore & Gu (2019)",
    introduction=(
        "The agent's parameters and the population sizes are the paper's; the criteria are this project's. "
        "A subject is 'addicted', in the paper's measure, if more of its steps end in the addictive state "
        "than in the healthy goal. That also counts being lost in the after-effects, so 'by doses' (more "
        "doses than healthy rewards) stands beside it. Shares are over all subjects. One share counts as "
        "higher than another if the 95% interval of the difference lies above 0, and as no higher if that "
        "interval lies below 10 points."
    ),
    studies={
        "table-1": sweeping.study,
        "figure-3": early_split.study,
        "figure-4": recovery.study,
        "figure-5": weights.study,
        "figure-6": budget.study,
        "figure-7": safe_phase.study,
        "figure-8": goal_swap.study,
    },
    limits=(
        "The paper gives no sizes for its Y-maze, so that layout is this project's.",
        "The transition table and the planner follow the authors' public model (ModelDB 239540) where the "
        "paper's text is silent or differs from it.",
        "The paper names budgets 50 and 500 for Figure 6; 100 and 200 are this project's choice, as is "
        "Figure 8's population size.",
        "After the swap a pure planner waits at the old goal until its model has forgotten the reward there. "
        "That takes about 1,800 steps here, where probabilities under 1e-8 are dropped; the paper states no "
        "such floor, and with none the planner would never leave.",
    ),
)
