import copy

import numpy as np
import pytest

from plsakit import Index

SUBJECTS = {
    "sea": "ship harbour sail anchor captain wave storm deck voyage island",
    "farm": "wheat barn plough harvest cattle tractor field orchard fence meadow",
    "bank": "loan credit deposit mortgage bond coin profit debt ledger invoice",
    "music": "violin chord melody tempo choir piano opera rhythm concert flute",
}


@pytest.fixture(scope="session")
def records():
    """Thirty documents on each subject, each with a few stray words from the others, and one with a word of its own."""
    rng, everything = np.random.default_rng(0), " ".join(SUBJECTS.values()).split()
    found = [
        {
            "id": f"{name}{n}",
            "text": " ".join([*rng.choice(words.split(), rng.integers(5, 20)), rng.choice(everything)]),
        }
        for n in range(30)
        for name, words in SUBJECTS.items()
    ]
    found[0]["text"] += " narwhal"
    return found


@pytest.fixture(scope="session")
def built(records):
    return Index.build(records, n_topics=(3, 4, 6))


@pytest.fixture
def index(built):
    """An index that a test may change."""
    return copy.copy(built)
