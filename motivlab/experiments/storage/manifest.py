"""A folder's manifest lists its cells and what each was run with. This decides whether a call may join it."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from motivcore.checks import InputError
from motivlab.experiments.engine.condition import Cell
from motivlab.experiments.storage.migrations import FORMAT
from motivlab.experiments.storage.provenance import Identity
from motivlab.experiments.storage.source import digest

Manifest = dict[str, Any]

_MARK = re.compile(r" #[0-9a-f]{16}")
_MOST_NAMED = 3


def of_call(cells: Sequence[Cell], settings: Mapping[str, Any], identity: Identity) -> Manifest:
    entries, codes = [], dict[int, tuple[str, Any]]()
    for cell in cells:
        shared, own, code = identity.of(cell)
        if id(code) not in codes:
            codes[id(code)] = digest(json.dumps(code, sort_keys=True)), code
        key = digest(json.dumps([_spelling(cell.labels), shared, own], sort_keys=True))
        entries.append(
            {"labels": cell.labels, "key": key, "in_tables": 0, "identity": own, "code": codes[id(code)][0]}
        )
    return {
        "format": FORMAT,
        "finished": False,
        "asked": {"subjects": settings["subjects"], "keys": [entry["key"] for entry in entries]},
        "settings": dict(settings),
        "identity": shared,
        "cells": entries,
        "code": dict(codes.values()),
        "tables": [],
        "remarks": [],
    }


def merged(path: Path, old: Manifest, new: Manifest, started: Collection[str]) -> Manifest:
    """Add a call's cells to a folder's, or refuse. Only cells with saved work, the `started`, have a say."""
    kept = [entry for entry in old["cells"] if entry["in_tables"] or entry["key"] in started]
    if old["identity"] is None:
        raise InputError(
            f"{path} was saved by motivlab 0.1.0, whose subjects drew other random numbers, so it can't be "
            "resumed or extended. Nothing was changed: motivlab.load reads it. Choose another folder"
        )
    if not kept:
        return new
    if causes := list(dict.fromkeys(_causes(old | {"cells": kept}, new))):
        more = f"; and {len(causes) - _MOST_NAMED} more" if len(causes) > _MOST_NAMED else ""
        raise InputError(
            f"{path} holds another experiment: {'; '.join(causes[:_MOST_NAMED])}{more}. Nothing was changed, "
            "and motivlab.load still reads it. Undo that, or choose another folder"
        )
    keys = {entry["key"] for entry in kept}
    cells = kept + [entry for entry in new["cells"] if entry["key"] not in keys]
    codes = old["code"] | new["code"]
    settings = new["settings"] | {"varied": old["settings"]["varied"]}
    before, now = old["settings"]["task"], settings["task"]
    unlike = [kind for kind in ("states", "actions") if list(before[kind] or ()) != list(now[kind] or ())]
    settings["task"] = _united(before, now) | dict.fromkeys(unlike)  # agents bring measures of their own
    if "conditions" in settings:
        both = old["settings"].get("conditions", []) + settings["conditions"]
        by_label = {_spelling(each["labels"]): each for each in both}
        settings["conditions"] = [by_label[_spelling(entry["labels"])] for entry in cells]
    return old | {
        "asked": new["asked"],
        "settings": settings,
        "cells": cells,
        "code": {entry["code"]: codes[entry["code"]] for entry in cells},
    }


def _united(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {name: _united(old.get(name), each) for name, each in new.items()}
    if isinstance(old, list) and isinstance(new, list | tuple):
        return old + [each for each in new if each not in old]
    return new


def _causes(old: Manifest, new: Manifest) -> Iterator[str]:
    """Name what stands against one table of the old cells and the new."""
    used = {name: each for code in new["code"].values() for name, each in code["used"].items()}
    for code in dict.fromkeys(entry["code"] for entry in old["cells"]):
        for name, before in old["code"][code]["used"].items():
            if used.get(name, before) != before:
                is_file = name.endswith(".py")
                yield f"{name} changed" if is_file else f"{name} was {before} and is now {used[name]}"

    def differences(before: Any, now: Any, entries: Sequence[Any], where: str = "") -> Iterator[str]:
        was, are = (each["code"][entry["code"]]["functions"] for each, entry in zip((old, new), entries))
        edited = [name for name in was if are.get(name, was[name]) != was[name]]
        for name, first, second in _differences(before, now):
            first, second = (_MARK.sub("", repr(each)) for each in (first, second))
            if first != second:
                yield f"{where}{name} was {first} and is now {second}"
            else:
                what = f"the code of {', '.join(edited)}" if edited else "a value that it holds or uses"
                yield f"{where}{name} is still {first}, but {what} changed"

    yield from differences(old["identity"], new["identity"], (old["cells"][0], new["cells"][0]))
    by_label = {_spelling(entry["labels"]): entry for entry in old["cells"]}
    for entry in new["cells"]:
        if (before := by_label.get(_spelling(entry["labels"]))) and before["key"] != entry["key"]:
            where = f"under the label {', '.join(map(str, entry['labels'].values()))}, "
            yield from differences(before["identity"], entry["identity"], (before, entry), where)


def _differences(old: Any, new: Any, name: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict) and (name == "" or old.keys() == new.keys()):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{name}.{key}" if name else key)
    elif json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True):
        yield name, old, new


def _spelling(labels: Mapping[str, Any]) -> str:
    """Spell labels one way, whatever the order of the grid's keys and whether 1 was written 1.0 or "1"."""
    return str(
        sorted(
            (name, str(int(each) if isinstance(each, bool | float) and each % 1 == 0 else each))
            for name, each in labels.items()
        )
    )
