"""Chamber learners that release 0.1.0 saved, in format 1."""

from typing import Any

import numpy as np

_RENAMED = {
    "age": "steady_steps",
    "meals": "steady_rewards",
    "memory_means": "feature_means",
    "memory_variances": "feature_variances",
    "chances": "probabilities",
    "leverages": "slope_steps",
    "is_surveyed": "peaks_are_known",
    "surveyed_state": "peaks_state",
    "surveyed_price": "peaks_price",
    "surveyed_features": "peaks_features",
}
_SQUARED_MEMORY = 3  # the place of a term that advantages no longer have


def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    arrays = {_RENAMED.get(name, name): array for name, array in saved.items()}
    if "curves" in saved:
        arrays["curves"] = _curves(saved["curves"])
        arrays["gains"] = np.delete(saved["gains"], _SQUARED_MEMORY, -1)
    else:
        arrays["habits"] = _joined(_parts(saved["habits"]) | {"log_latency": saved["habits"]["pace"]})
    # V had a term for the pellet flag, and slopes that started from a memory of 0 and not from its mean.
    at_means = (saved["slopes"] * saved["memory_means"]).sum()
    return arrays | {
        "state_terms": saved["state_terms"]
        + np.resize(saved["pellet_terms"], saved["state_terms"].shape)
        + at_means,
        "pellet_slopes": np.zeros_like(saved["slopes"]),
        "recent_error": saved["recent_errors"][:, 1],  # of three windows, the middle one remains
        "recent_square": saved["recent_squares"][:, 1],
    }


def _curves(saved: Any) -> Any:
    """Drop a term. The other weights become what the regression would have found without it."""
    lower, gone = saved["covariance"], _SQUARED_MEMORY
    covariance = np.tril(lower) + np.tril(lower, -1).swapaxes(-1, -2)
    row, variance = covariance[..., gone, :], covariance[..., gone, gone, None]
    shares = np.divide(row, variance, out=np.zeros_like(row), where=variance > 0)
    weights = saved["weights"] - shares * saved["weights"][..., gone, None]
    covariance = np.tril(covariance - shares[..., :, None] * row[..., None, :])
    return _joined(
        _parts(saved)
        | {
            "vigor_cost": saved["haste"],
            "unforgotten": saved["unfaded"],
            "weights": np.delete(weights, gone, -1),
            "covariance": np.delete(np.delete(covariance, gone, -1), gone, -2),
        }
    )


def _parts(table: Any) -> dict[str, Any]:
    return {name: table[name] for name in table.dtype.names}


def _joined(parts: dict[str, Any]) -> Any:
    """Return one record for each subject, state and action."""
    table = np.zeros(
        parts["tries"].shape, [(name, part.dtype, part.shape[3:]) for name, part in parts.items()]
    )
    for name, part in parts.items():
        table[name] = part
    return table
