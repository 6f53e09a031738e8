"""Bringing the manifest of an older result folder up to date as it is read. The folder is never changed."""

from typing import Any

FORMAT = 2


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
        "settings": manifest["settings"],
        "identity": None,
        "cells": cells,
        "tables": manifest["tables"] if is_finished else [],
        "remarks": manifest.get("remarks", []),
    }
