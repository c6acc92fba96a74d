"""An order for a question's answers in which those that use the same words are neighbours."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from grader.engine.similarity.passages import Words, phrases_of


def alike_together(texts: Sequence[Words]) -> list[int]:
    """The texts' indices, as the leaves of a tree that joins the most alike first."""
    if len(texts) < 3:
        return list(range(len(texts)))
    terms = [np.union1d(phrases_of(words, 1), phrases_of(words, 2)) for words in texts]
    rows = np.repeat(np.arange(len(texts)), [len(own) for own in terms])
    _, columns, holders = np.unique(np.concatenate(terms), return_inverse=True, return_counts=True)
    weights = np.log((len(texts) + 1) / holders)[columns]  # a word that everyone uses says little
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    vectors = csr_array((weights, (rows, columns)), shape=(len(texts), len(holders)))
    distances = (1 - (vectors @ vectors.T).toarray()).round(9).clip(0)  # rounded, so that ties are ties
    order: list[int] = leaves_list(linkage(squareform(distances, checks=False), "average")).tolist()
    return order
