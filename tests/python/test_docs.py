"""The documents that must agree with the code."""

from pathlib import Path

import tomllib

import operator_table
import tenon


def test_the_table_of_operators_is_current():
    assert Path("docs/operators.md").read_text() == operator_table.page(), "run `make docs`"


def test_the_package_has_the_librarys_version():
    project = tomllib.loads(Path("python/pyproject.toml").read_text())["project"]
    assert project["version"] == tenon.__version__
