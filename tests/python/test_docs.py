"""The documents must agree with the code: their examples run, and what they point to exists.

A page's blocks run in order in a fresh directory, against an installed Tenon. The directory starts
with examples/, a model.pte and its input image.npy. `sh` and `python` blocks are run. A block that
opens with a file's name in a comment is written to that file, which a later command must use. Only
`text` blocks, which are diagrams and messages, go unchecked.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import operator_table
import tenon

MANUAL = sorted([*Path().glob("*.md"), *Path("docs").glob("*.md")])
PAGES = MANUAL + sorted(Path("examples").glob("*/*.md"))
BUILD = Path(tenon.library.library_path()).resolve().parent

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|/\*) ([\w/]+\.\w+)(?: \*/)?\n")

# These act on a checkout or on the system. CI runs the targets; a test below checks their spelling.
SET_UP = re.compile(r"^(?:\w+=\S+ )*(?:make|git|cd|sudo|pip)\b.*$", re.MULTILINE)

# What tenon-gen would write for the reader's YAML.
USERS_OWN = re.compile(r"tn_(?:my|register)_")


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
        "PYTHONPATH": str(Path("python").resolve()),
        "TENON_LIBRARY": f"{prefix}/lib/libtenon.so",
        "MAKEFLAGS": "",
    }


def shell_commands(blocks):
    return "".join(code for language, code in blocks if language == "sh")


def run_blocks(blocks, folder, environment):
    for number, (language, code) in enumerate(blocks):
        named = FILE_NAME.match(code)
        if named and language == "python":  # a module of one of the packages under tests/
            package = ".".join(Path(named[1]).parts[1:-1])
            exec(code, {"__package__": package, "__name__": f"{package}.example"})
        elif named:
            (folder / named[1]).write_text(code)
            used_by = "cmake " if language == "cmake" else named[1]
            assert used_by in shell_commands(blocks[number:]), f"nothing builds {named[1]}"
        elif language == "sh":
            script = SET_UP.sub("", code.replace("\\\n", ""))
            command = ["bash", "-e", "-o", "pipefail", "-c", script]
            subprocess.run(command, cwd=folder, env=environment, check=True)
        elif language == "python":
            subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, check=True)
        else:
            assert language == "text", f"name this block's file, or mark it as text:\n{code}"


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_the_examples_run(page, tmp_path, installed):
    shutil.copytree("examples", tmp_path / "examples")
    shutil.copy("examples/digits/digits.pte", tmp_path / "model.pte")
    np.save(tmp_path / "image.npy", np.ones((1, 8, 8), np.float32))
    (tmp_path / "build").mkdir()
    for product in ("tenon", "tenon-gen"):
        (tmp_path / "build" / product).symlink_to(BUILD / product)
    run_blocks(BLOCK.findall(page.read_text()), tmp_path, installed)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def quoted(page):
    return re.findall(r"`([^`]+)`", prose(page))


def text_of(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in Path().glob(pattern))


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_the_make_targets_and_variables_exist(page):
    rules = text_of("Makefile", "mk/*.mk")
    targets = " ".join(re.findall(r"^([a-z][\w -]*):(?!=)", rules, re.MULTILINE)).split()
    commands = "\n".join([shell_commands(BLOCK.findall(page.read_text())), *quoted(page)])
    for arguments in re.findall(r"\bmake ([^#&\n]*)", re.sub(" #.*", "", commands)):
        for word in shlex.split(arguments):
            variable, is_assignment, _ = word.partition("=")
            if is_assignment:
                assert f"$({variable})" in rules or f"${{{variable}}}" in rules, word
            else:
                assert word in targets or word.startswith("-"), word


@pytest.mark.parametrize("page", MANUAL, ids=str)
def test_the_paths_and_the_c_names_exist(page):
    folders = {path.name for path in Path().iterdir()} - {"build", ".venv"}
    code = text_of("include/tenon/*.h", "runtime/**/*.h", "kernels/**/*.h")
    code += (BUILD / "include/tenon/ops.h").read_text()
    names = set(re.findall(r"\w+", code))
    for words in quoted(page):
        if re.fullmatch(r"[a-z_.]+/[a-z0-9_./-]*", words) and words.partition("/")[0] in folders:
            assert Path(words).exists(), words
        for name in re.findall(r"\b(?:tn_|TN_|Tn)\w+", words):
            assert name in names or USERS_OWN.match(name), name


def test_the_table_of_operators_is_current():
    assert Path("docs/operators.md").read_text() == operator_table.page(), "run `make docs`"
