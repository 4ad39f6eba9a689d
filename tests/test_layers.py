import ast
import subprocess
import sys
from pathlib import Path

import plsakit
from plsakit.models import MODELS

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


def test_commands_do_not_import_scikit_learn(tmp_path):
    texts = ["ship sail sea harbour", "oven bread flour yeast", "sea ship storm", "bread oven salt"] * 8
    (tmp_path / "texts.csv").write_text("\n".join(["text", *texts]))
    (tmp_path / "pairs.csv").write_text("user,item\nann,tea\nann,jam\nbob,tea\nbob,rye\ncy,jam\n")
    commands = [
        *(f"fit texts.csv -k 2 --model {name} -o m" for name in reversed(MODELS)),
        "transform m texts.csv -o out.csv",
        "explain m ship",
        "report m texts.csv -o page.html",
        "index texts.csv -o i",
        "update m texts.csv",
        "select texts.csv -k 2 --seeds 1",
        "fit pairs.csv --pairs user item -k 2 -o p",
        "recommend p --item tea",
    ]
    script = f"""
import sys
from plsakit.cli import main
for command in {commands}:
    try:
        main(command.split())
    except SystemExit as stop:
        assert not stop.code and "sklearn" not in sys.modules, command
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
