"""all-MiniLM-L6-v2 through ONNX Runtime, with the pooling and the 256-token limit of sentence-transformers."""

import functools

import joblib
import numpy as np

from benchmarks.corpora import CACHE

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
LONGEST, BATCH = 256, 8


@functools.cache
def load(threads):
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Padding, Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.truncation, tokenizer.padding = Truncation(max_length=LONGEST), Padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return tokenizer.compile(), onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, "onnx/model.onnx"), options)


def embed(texts, threads=2):
    """A unit vector for each text. Texts of like length share a batch, so that little time goes on padding."""
    tokenizer, session = load(threads)
    vectors, order = np.empty((len(texts), 384), np.float32), np.argsort([len(text) for text in texts])
    for first in range(0, len(texts), BATCH):
        rows = order[first : first + BATCH]
        batch = tokenizer.encode_batch([texts[row] for row in rows])
        ids, mask = np.array([each.ids for each in batch]), np.array([each.attention_mask for each in batch])
        states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        vectors[rows] = (states * mask[..., None]).sum(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def remembered(texts, threads=2):
    """`embed`, kept on disk between runs."""
    path = CACHE / f"minilm-{joblib.hash(list(texts))}.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, embed(texts, threads))
    return np.load(path)
