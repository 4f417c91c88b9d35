"""The sections are declared in one place, and what presents a record computes nothing."""

import ast

from helpers import ROOT

from reportgen.options import contents
from reportgen.sections import catalog

COMPUTING = ("reportgen.stats", "reportgen.engine", "reportgen.decision", "numpy", "scipy")


def test_the_names_for_the_command_follow_the_catalog():
    assert [section.name for section in catalog.SECTIONS] == [contents.PAGE_ONE, *contents.SECTIONS]


def test_a_function_that_takes_a_page_computes_no_statistic():
    """import-linter sees only whole modules, and a small section has its measuring and its blocks in one."""
    presenters = 0
    for path in (ROOT / "reportgen/sections").glob("*.py"):
        tree = ast.parse(path.read_text("utf-8"))
        computing = {
            alias.asname or alias.name
            for node in tree.body
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
            if getattr(node, "module", alias.name).startswith(COMPUTING)
        }
        for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
            if any(
                argument.annotation and ast.unparse(argument.annotation) == "Page" for argument in function.args.args
            ):
                presenters += 1
                used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
                assert not used & computing, (path.name, function.name)
    assert presenters > 60
