"""The compiled parts of fused similarity."""

from typing import NamedTuple

import numpy as np

from gongdan.index.ranking import offer
from gongdan.kernels.compiler import kernel

ALIGNS_ABOVE = 0.5


class NumberedTexts(NamedTuple):
    """Texts as numbered words, end to end."""

    words: np.ndarray
    classes: np.ndarray
    weights: np.ndarray  # each word's weight, before its part of speech
    offsets: np.ndarray
    # bᵀSb split by the two words' classes, because the class weights depend on the query.
    grams: np.ndarray


@kernel
def align(alikeness: np.ndarray, words: np.ndarray) -> np.ndarray:
    """For each query word, the place of its partner among `words`, or -1. Best pairs go first."""
    partners, taken = np.full(alikeness.shape[1], -1), np.zeros(len(words), np.bool_)
    while True:
        best, best_word, best_place = ALIGNS_ABOVE, -1, -1
        for word in range(len(partners)):
            if partners[word] < 0:
                for place in range(len(words)):
                    if alikeness[words[place], word] > best and not taken[place]:
                        best, best_word, best_place = alikeness[words[place], word], word, place
        if best_word < 0:
            return partners
        partners[best_word], taken[best_place] = best_place, True


@kernel
def order_factor(partners: np.ndarray) -> tuple[float, int]:
    """Equation 3, and W: the swaps of neighbours that put the partners in the query's order."""
    places = partners[partners >= 0]
    common, swaps = len(places), 0
    for later in range(common):
        for earlier in range(later):
            swaps += places[earlier] > places[later]
    if not common:
        return 0.0, 0
    return min(1.0, 2 * common / len(partners)) / (1 + swaps / common), swaps


@kernel
def soft_cosines(
    documents: NumberedTexts, pulls: np.ndarray, class_weights: np.ndarray, query_norm: float
) -> np.ndarray:
    """Equation 2 for every document. `pulls` is aᵀS: one number for each known word."""
    cosines = np.zeros(len(documents.grams), np.float32)
    pair_weights = np.outer(class_weights, class_weights).ravel()
    for document in range(len(cosines)):
        product, norm = np.float32(0), np.float32(0)
        first, end = documents.offsets[document], documents.offsets[document + 1]
        for entry in range(np.uint64(first), np.uint64(end)):
            weight = documents.weights[entry] * class_weights[documents.classes[entry]]
            product += weight * pulls[np.uint32(documents.words[entry])]
        for pair in range(16):
            norm += documents.grams[document, pair] * pair_weights[pair]
        if product > 0 and norm * query_norm > 0:
            cosines[document] = min(1.0, product / np.sqrt(norm * query_norm))
    return cosines


@kernel
def rank_documents(
    documents: NumberedTexts,
    cosines: np.ndarray,
    alikeness: np.ndarray,
    use_order: bool,
    first_position: int,
    ties: np.ndarray,
    positions: np.ndarray,
    scores: np.ndarray,
) -> None:
    """The order factor is at most 1, so only a cosine that beats the k-th score is aligned."""
    # The highest cosines go first, to raise the score to beat early.
    high = np.float32(0.85) * cosines.max()
    for leading in (True, False):
        for document in range(len(cosines)):
            score = cosines[document]
            if score < scores[-1] or score == 0 or (score >= high) != leading:
                continue
            if use_order:
                first, end = documents.offsets[document], documents.offsets[document + 1]
                factor = order_factor(align(alikeness, documents.words[first:end]))[0]
                score = np.float32(score * factor)
            if score > 0:
                offer(positions, scores, first_position + document, score, ties)
