"""Bringing the manifest of an older result folder up to date as it is read. The folder is never changed."""

from typing import Any

FORMAT = 2

# Format 1 stored no description of its measures, so this is what release 0.1.0 knew of them.
_MEASURES = {
    "addicted": {"beside": "addicted_by_doses", "histogram": "preference"},
    "addicted_by_doses": {"histogram": "preference"},
    "neither_visited": {"counted": True, "plotted": False},
    "preference": {"low": 0, "high": 1},
    "press_share": {"low": 0, "high": 1},
    "rewards_per_minute": {"plotted": False},
    "drug_optimal": {"note": "the drug is optimal at the agent's discount, so taking it is no mistake"},
    "updates": {"note": "the agent made no update, and so learned nothing", "noted_at": 0},
}
_HEADLINE = "addicted addicted_by_doses neither_visited presses_per_minute rewards_per_minute breakpoint"
_EVENTS = {name: name for name in ("press", "press2", "poke", "other")} | {"pellet": "reward", "eat": "eat"}
_TASK = {
    "headline": _HEADLINE.split(),
    "agent_headline": ["updates"],
    "measures": _MEASURES,
    "events": {"names": _EVENTS},
}


def migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    if manifest["format"] == 1:
        manifest = _from_format_1(manifest)
    return manifest


def _from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1.0 drew other random numbers, so its folders get no identity, and nothing resumes them."""
    is_finished, subjects = manifest["finished"], manifest["settings"]["subjects"]
    cells = [
        {"labels": cell["labels"], "key": cell["key"], "in_tables": subjects if is_finished else 0}
        for cell in manifest["cells"]
    ]
    return {
        "format": 1,
        "finished": is_finished,
        "asked": {"subjects": subjects, "keys": [cell["key"] for cell in cells]},
        "settings": manifest["settings"] | {"task": _TASK},
        "identity": None,
        "cells": cells,
        "tables": manifest["tables"] if is_finished else [],
        "remarks": manifest.get("remarks", []),
    }
