"""Counting the windows of text in which two words occur together."""

import numpy as np

from plsakit.kernels.jit import DoublesOut, Indices, Offsets, kernel


@kernel
def count_windows(
    starts: Offsets, words: Indices, window: int, first_slot: Offsets, slots: Indices, n_top: int, joint: DoublesOut
) -> int:
    """Slide a window over each document `words[starts[d] : starts[d + 1]]`, and return the number of windows.

    A document shorter than the window is one window. Word w is the top word `slot % n_top` of topic `slot // n_top`
    for each slot in `slots[first_slot[w] : first_slot[w + 1]]`. `joint` is (topics, n_top, n_top), flattened.
    It gains at [z, i, j] the windows in which j comes before i does, and on the diagonal those that hold the word.
    """
    # Windows go by the position where they start. Each slot remembers the last one known to hold its word.
    reach = np.full(len(joint) // n_top, -1, np.int64)
    n_windows = 0
    for document in range(len(starts) - 1):
        begin, end = starts[document], starts[document + 1]
        final = max(begin, end - window)
        n_windows += final - begin + 1 if end > begin else 0
        for at in range(begin, end):
            word = words[at]
            for place in range(first_slot[word], first_slot[word + 1]):
                slot = slots[place]
                first_new = max(begin, at - window + 1, reach[slot] + 1)
                reach[slot] = min(at, final)
                rivals, row = reach[slot - slot % n_top :], joint[slot * n_top :]
                for other in range(n_top):
                    row[other] += max(0, rivals[other] - first_new + 1)
    return n_windows
