import ast
import subprocess
import sys
from pathlib import Path

import plsakit

LAYERS = [
    "cli",
    "report",
    "pipeline",
    "retrieval",
    "evaluation",
    "models",
    "inference",
    "backends",
    "exports",
    "corpus",
    "kernels",
    "storage",
    "extras",
    "errors",
]
PACKAGE = Path(plsakit.__file__).parent


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "plsakit" and name[1:] and name[1] in LAYERS)


def test_imports_point_down():
    files = {path: path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")}
    upward = [
        f"{path.relative_to(PACKAGE)} imports {layer}"
        for path, own in files.items()
        if not own.startswith("__")
        for layer in imported_layers(path)
        if LAYERS.index(layer) < LAYERS.index(own)
    ]
    assert upward == []


def test_estimators_need_no_text_table_or_plot_library():
    script = """
import sys, plsakit, plsakit.models
for name in plsakit.models.MODELS.values():
    getattr(plsakit.models, name)
plsakit.PLSA(2).fit([[1, 2], [3, 0]])
print(*{"polars", "duckdb", "Stemmer", "matplotlib", "jinja2", "distributed"} & set(sys.modules))
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split() == []
    )
