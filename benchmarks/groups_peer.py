"""cpm-toolbox's EmpiricalBayes on a table of reversal trials. It runs in a Python that has cpm-toolbox.

It prints its CPU seconds and each subject's learning rate as JSON.
"""

import importlib
import json
import sys
import time
import warnings

import numpy as np
import pandas as pd


def main() -> None:
    applications, hierarchical, optimisation = (
        importlib.import_module(f"cpm.{name}")
        for name in ("applications.reinforcement_learning", "hierarchical", "optimisation")
    )
    steps = pd.read_csv(sys.argv[1])
    data = pd.DataFrame({"ppt": steps["subject"], "arm_left": 1, "arm_right": 2, "response": steps["action"]})
    data = data.assign(reward_left=steps["reward"], reward_right=steps["reward"], observed=steps["action"])
    model = applications.RLRW(data[data["ppt"] == 0], 2, [[0.5, 0, 1], [5, 0, 20]])
    model.parameters.update(values=np.zeros(2))  # as the simulated people start

    def fitted(people: pd.DataFrame, iterations: int) -> pd.DataFrame:
        optimiser = optimisation.FminBound(
            model=model,
            data=people.groupby("ppt"),
            number_of_starts=2,
            minimisation=optimisation.minimise.LogLikelihood.bernoulli,
            prior=True,
            ppt_identifier="ppt",
            approx_grad=True,
        )
        found = hierarchical.EmpiricalBayes(
            optimiser, iteration=iterations, tolerance=1e-3, chain=1, quiet=True
        )
        found.optimise()
        return found.fit

    np.random.seed(0)  # noqa: NPY002
    fitted(data[data["ppt"] < 4], 2)  # to compile and warm up
    began = time.process_time()
    rows = fitted(data, 50)
    rates = rows.groupby("ppt")["alpha"].last().tolist()
    print(
        json.dumps(
            {
                "seconds": time.process_time() - began,
                "learning_rate": rates,
                "iterations": len(rows) // len(rates),
            }
        )
    )


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
