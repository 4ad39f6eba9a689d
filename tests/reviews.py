"""A small table of texts on three plain subjects, which share the word "bank"."""

import numpy as np
import polars as pl

import plsakit

SUBJECTS = {
    "money": "loan credit interest cash deposit account mortgage savings bank",
    "river": "water fish boat stream reed mud flood current bank",
    "sport": "goal match team coach league score referee pitch season",
}


def three_topics(**options):
    """The topics of `reviews`, which come in the order of `SUBJECTS`."""
    return plsakit.fit(reviews(), 3, text="text", id="id", **options)


def reviews(n_rows=120):
    """Half of the rows are on money, a third on rivers and the rest on sport. The last row is blank."""
    rng = np.random.default_rng(0)
    subjects = [["money", "river", "money", "river", "money", "sport"][row % 6] for row in range(n_rows)]
    texts = [f"The {' and '.join(rng.choice(SUBJECTS[subject].split(), 14))}." for subject in subjects]
    return pl.DataFrame(
        {
            "id": [f"r{row:03}" for row in range(n_rows)],
            "subject": subjects,
            "day": [f"{2015 + row % 6}-05-{1 + row % 28:02}" for row in range(n_rows)],
            "salary": [f"secret-{row}" for row in range(n_rows)],
            "text": [*texts[:-1], ""],
        }
    )
