"""Random-effects model selection: each subject follows one model, and no subject can outvote the rest."""

from typing import Any

import numpy as np
from scipy import special

from motivlab.fitting.optimiser import Floats

_QUANTILES = (np.arange(4096) + 0.5) / 4096


def random_effects(log_evidence: Floats) -> dict[str, Floats]:
    """Take a row for each model and a column for each subject.

    Return each model's expected frequency in the population (Stephan et al. 2009, with a flat prior), and the
    probability that it is the most frequent, allowing that all may be equally so (Rigoux et al. 2014).
    """
    logs = log_evidence - log_evidence.max(axis=0)
    counts, models = np.ones(len(logs)), len(logs)
    for _ in range(100_000):
        shares = special.softmax(logs + special.digamma(counts)[:, None], axis=0)
        counts, before = 1 + shares.sum(axis=1), counts
        if abs(counts - before).max() < 1e-7:
            break
    # The free energy, in which the terms in log frequency cancel once the counts have settled.
    if_unequal = (
        (shares * logs).sum() + special.entr(shares).sum() + _log_beta(counts) - _log_beta(np.ones(models))
    )
    if_equal = special.logsumexp(logs, axis=0, b=1 / models).sum()
    risk = special.expit(if_equal - if_unequal)  # the Bayesian omnibus risk
    return {
        "frequency": counts / counts.sum(),
        "exceedance": (1 - risk) * _exceedance(counts) + risk / models,
    }


def _log_beta(counts: Floats) -> Any:
    return special.gammaln(counts).sum() - special.gammaln(counts.sum())


def _exceedance(counts: Floats) -> Any:
    """A Dirichlet's shares are gamma variables over their sum, so ask how often each of those is largest."""
    found = np.array(
        [
            special.gammainc(np.delete(counts, model)[:, None], special.gammaincinv(own, _QUANTILES))
            .prod(axis=0)
            .mean()
            for model, own in enumerate(counts)
        ]
    )
    return found / found.sum()
