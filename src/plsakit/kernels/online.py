"""Online EM's M step, which is the one pass over the whole word table that a batch costs."""

from plsakit.kernels.jit import Floats, Indices, Table, TableOut, kernel


@kernel
def blend_topics(
    before: Table, kept: Floats, base: Floats, places: Indices, expected: Table, gain: Floats, out: TableOut
) -> None:
    """out[w] = before[w] ∘ kept + base + expected[places[w]] ∘ gain, the last only where places[w] ≥ 0.

    The tables may be of any width, and `expected` wider than the others.
    """
    for word in range(len(before)):
        for k in range(len(kept)):
            out[word, k] = before[word, k] * kept[k] + base[k]
        place = places[word]
        if place >= 0:
            for k in range(len(kept)):
                out[word, k] += expected[place, k] * gain[k]
