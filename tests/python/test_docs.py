"""The documents must agree with the code: their examples run, and what they point to exists.

A page's blocks run in order in a fresh directory, against an installed Tenon. The directory starts
with examples/, a model.pte and its input image.npy. A block that opens with a file's name in a
comment is written to that file; `sh` and `python` blocks are run, and `yaml` goes to tenon-gen.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import operator_table
import tenon

PAGES = sorted([*Path().glob("*.md"), *Path("docs").glob("*.md")])
EXAMPLE_PAGES = sorted(Path("examples").glob("*/*.md"))
BUILD = Path(tenon.library.library_path()).resolve().parent

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|/\*) ([\w/]+\.\w+)(?: \*/)?\n")

# These act on a checkout or on the system. CI runs the make targets themselves.
SET_UP = re.compile(r"^(?:\w+=\S+ )*(?:make|git|cd|sudo|pip)\b.*$", re.MULTILINE)


def prose(page):
    return BLOCK.sub("", page.read_text())


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of someone who has installed Tenon."""
    prefix = tmp_path_factory.mktemp("prefix")
    command = ["make", f"BUILD={os.path.relpath(BUILD)}", f"PREFIX={prefix}", "install"]
    subprocess.run(command, check=True)
    return os.environ | {
        "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "LD_LIBRARY_PATH": f"{prefix}/lib",
        "PYTHONPATH": str(Path("python").resolve()),
        "TENON_LIBRARY": "",
    }


def run_block(language, code, folder, environment):
    if named := FILE_NAME.match(code):
        (folder / Path(named[1]).name).write_text(code)
        return
    assert language != "c", f"name this block's file, and build it in an `sh` block:\n{code}"
    commands = {
        "sh": ["bash", "-e", "-c", SET_UP.sub("", code.replace("\\\n", ""))],
        "python": [sys.executable, "-c", code],
        "yaml": ["tenon-gen", "block.yaml", "-o", "block"],
    }
    if language in commands:
        (folder / "block.yaml").write_text(code)
        subprocess.run(commands[language], cwd=folder, env=environment, check=True)


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_the_examples_run(page, tmp_path, installed):
    shutil.copytree("examples", tmp_path / "examples")
    shutil.copy("examples/digits/digits.pte", tmp_path / "model.pte")
    np.save(tmp_path / "image.npy", np.ones((1, 8, 8), np.float32))
    (tmp_path / "build").mkdir()
    for product in ("tenon", "tenon-gen"):
        (tmp_path / "build" / product).symlink_to(BUILD / product)
    for language, code in BLOCK.findall(page.read_text()):
        run_block(language, code, tmp_path, installed)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES + EXAMPLE_PAGES, ids=str)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_the_make_targets_and_the_paths_exist(page):
    rules = "".join(path.read_text() for path in [Path("Makefile"), *Path("mk").glob("*.mk")])
    targets = " ".join(re.findall(r"^([a-z][\w -]*):(?!=)", rules, re.MULTILINE)).split()
    shell = [code for language, code in BLOCK.findall(page.read_text()) if language == "sh"]
    quoted = re.findall(r"`([^`]+)`", prose(page))
    for target in re.findall(
        r"\bmake (?:-\S+ )*([a-z][\w-]*)(?![\w/=-])", "\n".join(shell + quoted)
    ):
        assert target in targets
    sources = {path.name for path in Path().iterdir()} - {"build", ".venv"}
    for path in quoted:
        if re.fullmatch(r"[a-z_.]+/[a-z0-9_./-]*", path) and path.partition("/")[0] in sources:
            assert Path(path).exists(), path


def test_the_table_of_operators_is_current():
    assert Path("docs/operators.md").read_text() == operator_table.page(), "run `make docs`"
