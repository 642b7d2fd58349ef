"""Benchmarks, scripts and examples are too slow to run here, but must keep up with the source."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted(
    file
    for folder in ("benchmarks", "scripts", "examples")
    for file in (ROOT / folder).glob("*.py")
)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda file: file.name)
def test_what_it_imports_from_hogdet_exists(script):
    for node in ast.walk(ast.parse(script.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("hogdet"):
            exec(ast.unparse(node), {})
