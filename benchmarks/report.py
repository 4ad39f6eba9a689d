"""The size of IMDB's report, and the time to write it beside the time to fit."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import plsakit
from benchmarks.corpora import DATA
from plsakit.corpus.encoder import Encoder, TextOptions
from plsakit.corpus.readers import read
from plsakit.pipeline.fitting import fit_corpus

IMDB = DATA / "imdb" / "imdb.jsonl.gz"


def timed(job, *arguments):
    started = time.perf_counter()
    return job(*arguments), time.perf_counter() - started


def command(*arguments):
    subprocess.run([sys.executable, "-m", "plsakit", *arguments, "-q"], check=True, stdout=subprocess.DEVNULL)


def main():
    source = read(IMDB)
    counted = Encoder.learn(source, TextOptions(), 2)
    plsakit.Report(plsakit.fit(source[:300], 2), by="label").html  # noqa: B018 (it loads the kernels)
    print("| topics | what is timed | fit, s | report, s | page, MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        model, page = Path(folder, "model"), Path(folder, "page.html")

        def write(topics):
            plsakit.Report(topics, by="label").save(page)

        def row(n_topics, name, fitting, writing):
            print(
                f"| {n_topics} | {name} | {fitting:.1f} | {writing:.1f} | {page.stat().st_size / 1e6:.1f} |", flush=True
            )

        for n_topics in (20, 100):
            topics, fitting = timed(fit_corpus, plsakit.PLSA(n_topics, n_jobs=2), source, *counted)
            row(n_topics, "from counts in memory", fitting, timed(write, topics)[1])
        fitting = timed(command, "fit", IMDB, "-k", "20", "-o", model)[1]
        row(
            20,
            "whole commands, from the file",
            fitting,
            timed(command, "report", model, IMDB, "--by", "label", "-o", page)[1],
        )
