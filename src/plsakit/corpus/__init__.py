"""From files to counts: readers, tokenising and the vocabulary."""
