"""Exact answers about a chamber: its best behaviour, and the long-run rates of any frozen policy."""

from gym_vigor.exact.lattice import UnsolvableError
from gym_vigor.exact.scoring import Policy, latency_quadrature, long_run
from gym_vigor.exact.solution import Solution, best_policy_under, solve

__all__ = [
    "Policy",
    "Solution",
    "UnsolvableError",
    "best_policy_under",
    "latency_quadrature",
    "long_run",
    "solve",
]
