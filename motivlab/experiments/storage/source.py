"""Which of motivlab's own files, and which libraries, a run uses; and whether they have changed."""

import ast
import functools
import hashlib
import importlib.metadata
import platform
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from motivcore.jit import OWN_PACKAGES

# By the name that is imported. Their versions are noted with every result.
LIBRARIES = ("gymnasium", "numba", "numpy", "scipy", "stable_baselines3", "torch")
_ROOT = Path(__file__).parents[3]
# Such files decide no number: they draw, or they find an agent that is then described by itself.
_BYSTANDERS = ("plots", "plotting", "drawing", "view", "views", "registry")


class _Module(NamedTuple):
    digest: str
    imports: set[str]


def digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:16]


@functools.cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in ("motivlab", *(each.replace("_", "-") for each in LIBRARIES)):
        try:
            found[name] = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            continue
    return found


@functools.cache
def own_source() -> str:
    """Hash all the code that simulates, since an edited checkout keeps its version number."""
    folders = [*(name for name in OWN_PACKAGES if name != "motivlab"), "motivlab/experiments"]
    files = [file for folder in folders for file in sorted((_ROOT / folder).rglob("*.py"))]
    return digest("".join(file.read_text(encoding="utf-8") for file in files))


def used_by(modules: Iterable[str]) -> dict[str, str]:
    """Follow these modules' imports. Return each file's digest and each library's version, by name."""
    found, waiting, seen = {}, list(modules), set()
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        top = name.partition(".")[0]
        if top not in OWN_PACKAGES:
            found[f"the library {top}"] = _library_version(top)
        elif (file := _file(name)) and not name.endswith(_BYSTANDERS):
            found[f"motivlab's {file.relative_to(_ROOT).as_posix()}"] = _read(file).digest
            waiting += _read(file).imports
    return dict(sorted(found.items()))


def _library_version(name: str) -> str:
    if name in LIBRARIES:
        return versions().get(name.replace("_", "-"), "absent")
    return f"{getattr(sys.modules[name], '__version__', '')} {_library_digest(name)}".strip()


@functools.cache
def _library_digest(name: str) -> str:
    """A lab's own package is often installed again under the same version number."""
    module = sys.modules[name]
    files = [
        file for folder in getattr(module, "__path__", ()) for file in sorted(Path(folder).rglob("*.py"))
    ]
    return digest(" ".join(digest(file.read_bytes()) for file in files or [Path(module.__file__ or "")]))


def _file(module: str) -> Path | None:
    path = _ROOT.joinpath(*module.split("."))
    return next(filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py")), None)


@functools.cache
def _read(file: Path) -> _Module:
    """Hash a file's code without its comments, docstrings and layout, and list what it takes from others."""
    tree, imports = ast.parse(file.read_bytes()), set()
    for parent, statement in list(_statements(tree)):
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            parent.body = [each for each in parent.body if each is not statement]
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            imports |= set(_imported(statement, is_lazy=parent is not tree))
    return _Module(digest(ast.dump(tree)), imports)


def _statements(parent: Any) -> Iterator[tuple[Any, ast.stmt]]:
    is_for_types = isinstance(parent, ast.If) and getattr(parent.test, "id", "") == "TYPE_CHECKING"
    for part in ("orelse",) if is_for_types else ("body", "orelse", "handlers", "finalbody", "cases"):
        for statement in getattr(parent, part, ()):
            yield parent, statement
            yield from _statements(statement)


def _imported(statement: ast.Import | ast.ImportFrom, *, is_lazy: bool) -> Iterator[str]:
    for alias in statement.names:
        module = getattr(statement, "module", None) or alias.name
        if module.partition(".")[0] in OWN_PACKAGES:
            if isinstance(statement, ast.ImportFrom):  # a bare `import` of ours only registers env ids
                yield _home(module, alias.name)
        elif module.partition(".")[0] in LIBRARIES and not is_lazy:
            yield module


def _home(module: str, name: str) -> str:
    """Return the module that defines a name. A package that exports lazily lists its names in a stub."""
    if (stub := _ROOT.joinpath(*module.split("."), "__init__.pyi")).is_file():
        for each in ast.parse(stub.read_bytes()).body:
            if isinstance(each, ast.ImportFrom) and each.module and name in (one.name for one in each.names):
                return _home(f"{module}.{each.module}", name)
    return f"{module}.{name}" if _file(f"{module}.{name}") else module
