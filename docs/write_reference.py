"""Write reference.md from docstrings and parameter declarations. Run it with `make reference`."""

import functools
import importlib
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

import agents
import motivlab  # noqa: F401  (registers the ids)
from motivcore import registration

PAGE = Path(__file__).with_name("reference.md")
MODULES = [
    *("motivlab", "agents", "gym_addiction", "gym_vigor"),
    *(f"gym_vigor.{name}" for name in ("measures", "plots", "schedules", "exact")),
]
MORE = {"motivcore.tasks": ["Measure", "EventTable"]}


def call(name: str, maker: Any, *first: str, skip: int = 0) -> str:
    """Return how something is called, without its type annotations."""
    words = list(first)
    for each in list(inspect.signature(maker).parameters.values())[skip:]:
        if each.kind is each.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        word = str(each.replace(annotation=each.empty))
        words.append(word if len(word) < 50 and " at 0x" not in word else f"{each.name}=...")
    return f"{name}({', '.join(words)})"


def block(text: str) -> str:
    return "```text\n" + "\n".join(textwrap.wrap(text, 110, subsequent_indent="    ")) + "\n```"


def prose(docstring: str | None) -> Iterator[str]:
    """Turn a docstring into paragraphs, and its `Args:` into a list."""
    text, _, arguments = inspect.cleandoc(docstring or "").partition("Args:\n")
    yield text.strip()
    items = re.findall(r"^ {4}(\*{0,2}\w[\w, ]*): (.*(?:\n {8}.*)*)", arguments, re.MULTILINE)
    yield "\n".join(f"- `{name}`: {' '.join(meaning.split())}" for name, meaning in items)


def members(kind: type) -> str:
    """List the documented methods and properties that a class itself defines."""
    lines = []
    for name, member in vars(kind).items():
        member = member.__func__ if isinstance(member, classmethod | staticmethod) else member
        is_property = isinstance(member, property | functools.cached_property)
        if not name.startswith("_") and (is_property or inspect.isfunction(member)) and member.__doc__:
            first = " ".join(inspect.cleandoc(member.__doc__).partition("\n\n")[0].split())
            lines.append(f"- `.{name if is_property else call(name, member, skip=1)}`: {first}")
    return "\n".join(lines)


def entry(title: str, thing: Any, called: str, *first: str) -> Iterator[str]:
    yield f"### `{title}`"
    if not (isinstance(thing, type) and issubclass(thing, Exception)):
        yield block(call(called, thing, *first))
    yield from prose(thing.__doc__)
    if isinstance(thing, type):
        yield members(thing)


def public(module: Any) -> list[str]:
    names = [name for name, each in vars(module).items() if not (name[0] == "_" or inspect.ismodule(each))]
    return list(getattr(module, "__all__", names))


def sections() -> Iterator[str]:
    yield "# Reference"
    yield "Every public name. `make reference` writes this page from docstrings and parameter declarations."
    yield "## Envs"
    for name in registration.IDS:
        kind = load_env_creator(str(gym.spec(name).entry_point))
        yield from entry(name, kind, "gym.make", f'"{name}"')
    yield "## The zoo"
    zoo = {name: agents.registry.resolve(name) for name in agents.ZOO}
    for name, maker in zoo.items():
        yield from entry(name, maker, maker.__name__)
        if not maker.__doc__:
            yield f"{agents.ZOO[name].description[0].upper()}{agents.ZOO[name].description[1:]}."
    for name in [*MODULES, *MORE]:
        module = importlib.import_module(name)
        yield f"## {name}"
        for each in sorted(MORE.get(name) or public(module), key=str.lower):
            thing = getattr(module, each)
            if known := [key for key, maker in zoo.items() if maker is thing]:
                yield f"### `{name}.{each}`\n\nThe zoo's [`{known[0]}`](#{known[0]})."
            elif inspect.isfunction(inspect.unwrap(thing)) or inspect.isclass(thing):
                yield from entry(f"{name}.{each}", thing, each)


def page() -> str:
    return "\n\n".join(filter(None, sections())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
