"""Each reader and export at a usual size and ten times that, beside its nearest peer."""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import scipy.io
import scipy.sparse as sp

from benchmarks import corpora
from plsakit.exports import write_table

SIZES = (4_000, 40_000)
# A file's name, then the peer's name and how it reads the file.
READERS = {
    "a.csv": ("pandas", "pandas.read_csv(path, dtype=str)"),
    "untidy.csv": ("pandas", "pandas.read_csv(path, dtype=str)"),
    "a.jsonl": ("pandas", "pandas.read_json(path, lines=True)"),
    "a.jsonl.gz": ("pandas", "pandas.read_json(path, lines=True)"),
    "a.json": ("pandas", "pandas.read_json(path)"),
    "a.parquet": ("pandas", "pandas.read_parquet(path)"),
    "a.xlsx": ("polars", "polars.read_excel(path)"),
    "a.txt": ("polars", "polars.read_lines(path)"),
    "folder": ("sklearn.datasets", "sklearn.datasets.load_files(path, encoding='utf-8')"),
    "smart.all": None,
    "trec.sgml": None,
    "a.mtx": ("scipy.io", "scipy.io.mmread(path).tocsr()"),
    "ldac.dat": ("gensim", "sum(map(len, gensim.corpora.BleiCorpus(path)))"),
    "a.npz": ("scipy.sparse", "scipy.sparse.load_npz(path)"),
    "pairs.tsv": ("pandas", "pandas.read_csv(path, sep='\\t').groupby(['user', 'item']).sum()"),
}
CSV = "encoding='utf-8', separator=',', quote='\"', header=True, skip=0, text='text', id='id'"
WORDS = "; open(path.rpartition('/')[0] + '/vocab.txt').read().split()"
# Like for like: the options that tell us what the peer is told, and the peer doing the whole job where it did less.
ALIKE = {
    "a.csv": (CSV, None),
    "untidy.csv": (CSV, None),
    "a.xlsx": ("header=True, skip=0, text='text', id='id'", None),
    "a.txt": ("format='lines', encoding='utf-8'", None),
    "a.mtx": ("format='mm'", READERS["a.mtx"][1] + WORDS),
    "a.npz": ("format='npz'", READERS["a.npz"][1] + ".check_format()" + WORDS),
    "pairs.tsv": (
        "separator='tab', header=True, skip=0, pairs=('user', 'item'), count='plays'",
        "rows = pandas.read_csv(path, sep='\\t', dtype={'user': str, 'item': str}); "
        "scipy.sparse.csr_array((rows.plays, (rows.user.factorize()[0], rows.item.factorize()[0])))",
    ),
}
OURS = "from plsakit.corpus.readers import ReadOptions, read; import scipy.sparse"
# Each figure comes from a process of its own. VmHWM is used because ru_maxrss carries over from the parent.
PROBE = """
import re, sys, time
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
{setup}
path, before, start = sys.argv[1], peak(), time.perf_counter()
{statement}
print(time.perf_counter() - start, peak() - before)
"""
EXPORT_SETUP = (
    "import numpy, polars; from plsakit.exports import topic_table, write_table\n"
    "rows = polars.read_parquet(sys.argv[1] + '/a.parquet')\n"
    "table = topic_table(rows, numpy.random.default_rng(0).dirichlet([1] * 20, len(rows)))"
)
EXPORTS = {
    "csv": "to_csv(out, index=False)",
    "jsonl": "to_json(out, orient='records', lines=True)",
    "parquet": "to_parquet(out)",
    "xlsx": "to_excel(out, index=False)",
}


def make_files(folder, texts):
    """The same documents in every format. Count matrices have 50 words a document, and the pairs 10."""
    (folder / "folder" / "all").mkdir(parents=True)
    records = [{"id": f"{number:06}", "stars": number % 5, "text": text} for number, text in enumerate(texts)]
    frame = pl.DataFrame(records)
    for suffix in ("csv", "jsonl", "parquet", "xlsx"):
        write_table(frame, folder / f"a.{suffix}", raw=True)
    untidy = frame.write_csv().replace("00,0,", '00,5" and 0,')  # a stray quote in every hundredth row
    files = {
        "untidy.csv": untidy,
        "a.json": json.dumps(records),
        "a.txt": "\n".join(texts),
        "smart.all": "".join(f".I {n + 1}\n.W\n{text}\n" for n, text in enumerate(texts)),
        "trec.sgml": "".join(f"<DOC>\n<DOCNO>{n}</DOCNO>\n<TEXT>{t}</TEXT>\n</DOC>\n" for n, t in enumerate(texts)),
        "vocab.txt": "".join(f"word{number}\n" for number in range(20_000)),
    } | {f"folder/all/{number}.txt": text for number, text in enumerate(texts)}
    counts = sp.random_array((len(texts), 20_000), density=0.0025, format="csr", rng=0)
    counts.data = np.ceil(counts.data * 5)
    bags = zip(np.split(counts.indices, counts.indptr[1:-1]), np.split(counts.data, counts.indptr[1:-1]), strict=True)
    files["ldac.dat"] = "".join(f"{len(ids)} {' '.join(map('{}:{:g}'.format, ids, n))}\n" for ids, n in bags)
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    (folder / "a.jsonl.gz").write_bytes(gzip.compress((folder / "a.jsonl").read_bytes(), 1))
    scipy.io.mmwrite(folder / "a.mtx", counts)
    sp.save_npz(folder / "a.npz", counts)
    pairs = counts.tocoo()
    table = pl.DataFrame({"user": pairs.row, "item": pairs.col, "plays": pairs.data.astype(int)}).gather_every(5)
    table.write_csv(folder / "pairs.tsv", separator="\t")


def probe(setup, statement, path):
    """Seconds, and megabytes of peak memory over what the imports took: the better of two runs."""
    command = [sys.executable, "-c", PROBE.format(setup=setup, statement=statement), path]
    runs = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    return min(tuple(map(float, run.stdout.split())) for run in runs)


def reading(folders, names=READERS):
    print("| File | MB | Seconds | Time, tenfold | Peak MB | Memory, tenfold | Peer | Peer's time | Like for like |")
    print("|---|--:|--:|--:|--:|--:|---|--:|--:|")
    for name in names:
        usual, large = (probe(OURS, "read(path)", folder / name) for folder in folders)
        path = folders[1] / name
        size = sum(file.stat().st_size for file in (path.rglob("*.txt") if path.is_dir() else [path])) / 2**20
        peer, statement = READERS[name] or ("", "")
        ratio = f"{probe(f'import {peer}', statement, path)[0] / large[0]:.1f}x" if peer else ""
        alike = ""
        if name in ALIKE:
            told, whole_job = ALIKE[name]
            theirs = probe(f"import {peer}, scipy.sparse", whole_job or statement, path)[0]
            alike = f"{theirs / probe(OURS, f'read(path, ReadOptions({told}))', path)[0]:.1f}x"
        print(
            f"| {name} | {size:.0f} | {large[0]:.2f} | {large[0] / usual[0]:.1f}x | {large[1]:.0f}"
            f" | {large[1] / usual[1]:.1f}x | {peer.partition('.')[0]} | {ratio} | {alike} |",
            flush=True,
        )


def usual_peers(folder):
    """Polars is the peer for workbooks and lines because it is the fastest. These are what most programs call."""
    print("| File | Peer | Peer's time |\n|---|---|--:|")
    for name, statement in [("a.xlsx", "pandas.read_excel(path)"), ("a.txt", "open(path).read().splitlines()")]:
        theirs, ours = probe("import pandas", statement, folder / name)[0], probe(OURS, "read(path)", folder / name)[0]
        print(f"| {name} | `{statement}` | {theirs / ours:.1f}x |", flush=True)


def exporting(folder):
    print("| Export | Seconds | pandas' time |\n|---|--:|--:|")
    for suffix, method in EXPORTS.items():
        setup = f"{EXPORT_SETUP}\nout = sys.argv[1] + '/out.{suffix}'"
        ours = probe(setup, "write_table(table, out)", folder)[0]
        theirs = probe(f"{setup}\ntable = table.to_pandas()", f"table.{method}", folder)[0]
        print(f"| {suffix} | {ours:.2f} | {theirs / ours:.1f}x |", flush=True)


def main():
    texts = [" ".join(text.split()) for text in corpora.texts("imdb")]
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(size)) for size in SIZES]
        for folder, size in zip(folders, SIZES, strict=True):
            make_files(folder, texts[:size])
        reading(folders)
        print()
        usual_peers(folders[1])
        print()
        exporting(folders[0])
