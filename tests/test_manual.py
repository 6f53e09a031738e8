"""Every example, and every code block and link in the README and the docs."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(
    r"^(<!-- not run: .*? -->\n)?```(\w+)(?: title=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL
)


def as_script(page):
    """Turn a page into one program that writes its files and runs its blocks, in order."""
    lines = ["import pathlib, subprocess"]
    for is_skipped, language, title, code in BLOCK.findall(page.read_text("utf-8")):
        if title:
            lines.append(f"pathlib.Path({title!r}).write_text({code!r}, 'utf-8')")
        elif language == "python" and not is_skipped:
            lines.append(code)
        elif language == "sh" and not is_skipped:
            lines.append(f"subprocess.run(['sh', '-e', '-c', {code!r}], check=True)")
    return "\n".join(lines[1:] and lines)


def run(folder, *arguments):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if as_script(page)], ids=lambda page: page.name)
def test_code_blocks_run(page, tmp_path):
    (tmp_path / "page.py").write_text(as_script(page), "utf-8")
    run(tmp_path, "page.py")


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.*")), ids=lambda file: file.name)
def test_examples_run(example, tmp_path):
    arguments = (
        ["-m", "motivlab", "sweep", example, "--out", "out"] if example.suffix == ".toml" else [example]
    )
    assert run(tmp_path, *arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_reference_is_up_to_date():
    written = runpy.run_path(str(ROOT / "docs" / "write_reference.py"))["page"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == written, "Run: make reference"
