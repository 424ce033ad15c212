"""The compiled loop that counts the words of each time, once for each rotation of the repeats.

It passes over the samples twice and sorts nothing, where `numpy.unique` would sort every time.
"""

import numpy as np

from ethocode.compute import kernel

# A word's count at one time is told apart up to this; the last entry holds all larger counts.
MOST_COUNT = 3


@kernel()
def count_by_time(
    words: np.ndarray, shifts: np.ndarray, edges: np.ndarray, octave: np.ndarray, terms: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count the words (repeat, time) in the blocks of time between `edges`.

    Each repeat is first rotated by its shift. `octave` groups the words, and `terms` is a function
    of a count. Returns, for each block: the sum of `terms` over the counts of each word at each
    time; each word's count; and how many (word, time) pairs have each count, (octave, count).
    """
    repeats, times = words.shape
    blocks = len(edges) - 1
    term_sums = np.zeros(blocks)
    word_counts = np.zeros((blocks, len(octave)), np.int32)
    multiplicities = np.zeros((blocks, octave.max() + 1, MOST_COUNT + 1), np.int64)
    counts = np.zeros(len(octave), np.int32)
    seen = np.empty(repeats + 1, np.int64)
    for block in range(blocks):
        for t in range(edges[block], edges[block + 1]):
            different = 0
            for repeat in range(repeats):
                source = t + shifts[repeat]
                if source >= times:
                    source -= times
                word = words[repeat, source]
                seen[different] = word
                different += counts[word] == 0
                counts[word] += 1
            for word in seen[:different]:
                count = counts[word]
                counts[word] = 0
                term_sums[block] += terms[count]
                word_counts[block, word] += count
                multiplicities[block, octave[word], min(count, MOST_COUNT)] += 1
    return term_sums, word_counts, multiplicities
