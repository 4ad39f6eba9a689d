"""Run by `iteration` in BigARTM's own environment: prints the seconds of one EM pass over ./counts.npz."""

import sys
import time

import artm
import scipy.sparse as sp

n_topics, threads = map(int, sys.argv[1:])
counts = sp.load_npz("counts.npz").tocsr()
with open("counts.vw", "w") as lines:  # noqa: PTH123
    for number, row in enumerate(counts):
        print(number, *(f"w{word}:{n:g}" for word, n in zip(row.indices, row.data, strict=True)), file=lines)
batches = artm.BatchVectorizer(data_path="counts.vw", data_format="vowpal_wabbit", target_folder="batches")
# One pass over each document, from its previous mixture, is one textbook iteration.
settings = {"num_document_passes": 1, "reuse_theta": True, "cache_theta": True, "num_processors": threads}
model = artm.ARTM(num_topics=n_topics, dictionary=batches.dictionary, **settings)
model.fit_offline(batches, num_collection_passes=1)
started = time.perf_counter()
model.fit_offline(batches, num_collection_passes=5)
print((time.perf_counter() - started) / 5)
