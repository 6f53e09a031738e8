"""Run every benchmark, or the topics named, and print a Markdown table."""

import importlib
import sys

TOPICS = [
    "commands",  # first, so that the peak of memory is its own
    "addiction",
    "human",
    "self_administration",
    "engine",
    "fitting",
    "groups",
    "chamber",
    "learners",
    "watching",
    "sb3",
]

print("| Topic | Ratio | Measured | Target |\n|---|---|---|---|")
for topic in sys.argv[1:] or TOPICS:
    for what, measured, target, at_most in importlib.import_module(f"benchmarks.{topic}").measure():
        goal = ""
        if target is not None:
            met = measured <= target if at_most else measured >= target
            goal = f"{'at most ' * at_most}{target:,g}{'' if met else ', missed'}"
        figure = f"{measured:,.0f}" if measured >= 100 else f"{measured:.3g}"
        print(f"| {topic} | {what} | {figure} | {goal} |", flush=True)
