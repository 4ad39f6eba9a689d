"""Run benchmarks by name, or all of them, and print their tables."""

import argparse
import ast
import subprocess
import sys
from pathlib import Path


def available():
    """Each module here that has a `main`, with the first line of its docstring."""
    modules = {path.stem: ast.parse(path.read_text("utf-8")) for path in sorted(Path(__file__).parent.glob("[!_]*.py"))}
    return {
        name: ast.get_docstring(tree).splitlines()[0]
        for name, tree in modules.items()
        if any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in tree.body)
    }


if __name__ == "__main__":
    benchmarks = available()
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="\n".join(f"{name:12} {summary}" for name, summary in benchmarks.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("name", nargs="?", choices=benchmarks, metavar="NAME", help="one benchmark; without it, all")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="passed on to that benchmark")
    arguments = parser.parse_args()
    for name in [arguments.name] if arguments.name else benchmarks:
        print(f"\n## {benchmarks[name]}\n", flush=True)
        # A process each, so that one's threads and memory do not touch the next one's timings.
        script = f"from benchmarks.{name} import main; main()"
        subprocess.run([sys.executable, "-c", script, *arguments.options], check=True)
