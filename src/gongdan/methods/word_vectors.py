"""Word vectors, trained on the user's texts or read from a word2vec file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gongdan.errors import InputError
from gongdan.extras import require
from gongdan.messages import Message
from gongdan.text.folding import tidy

DIMENSIONS = 200
_WORDS_TO_READ = 4_000_000  # over all epochs: small collections need many passes, large ones few
_MOST_FILE_WORDS = 300_000
_MOST_TF_IDF_WORDS = 2000


@dataclass(frozen=True)
class WordVectors:
    """Words, and a row of `vectors` for each."""

    words: list[str]
    vectors: np.ndarray


def train_vectors(
    sentences: Sequence[Sequence[str]], seed: int, skip_gram: bool = True
) -> WordVectors:
    """Word2Vec: skip-gram, or else CBOW."""
    require("vectors", Message("methods.training_vectors"))
    from gensim.models import Word2Vec

    total = sum(map(len, sentences))
    if not total:
        raise InputError("methods.no_words")
    sample = sentences[:: -(-3 * total // _WORDS_TO_READ)]
    model = Word2Vec(
        sample,
        vector_size=DIMENSIONS,
        sg=int(skip_gram),
        alpha=0.025 if skip_gram else 0.05,
        min_count=1 if total < 100_000 else 2,
        epochs=int(np.clip(_WORDS_TO_READ // total, 3, 40)),
        seed=seed,
        workers=1,  # more would not repeat
    )
    # On a small collection all vectors point one way, and every cosine would be near 1.
    centred = model.wv.vectors - model.wv.vectors.mean(axis=0)
    return WordVectors(list(model.wv.index_to_key), centred)


def by_frequency(sentences: Sequence[Sequence[str]]) -> list[str]:
    """The distinct words, commonest first."""
    return [word for word, _ in Counter(w for words in sentences for w in words).most_common()]


def tf_idf_vectors(sentences: Sequence[Sequence[str]]) -> WordVectors:
    """A dimension for each common word, so that a text's vectors sum to its TF-IDF."""
    words = by_frequency(sentences)[:_MOST_TF_IDF_WORDS]
    holding = Counter(word for sentence in sentences for word in set(sentence))
    rarity = [np.log((1 + len(sentences)) / (1 + holding[word])) + 1 for word in words]
    return WordVectors(words, np.diag(np.array(rarity, np.float32)))


def read_vectors(path: Path) -> WordVectors:
    """A word2vec file: binary if it ends in .bin, else text. Its first 300,000 words are kept."""
    require("vectors", Message("methods.reading_vectors"))
    from gensim.models import KeyedVectors

    if not path.is_file():
        raise InputError("methods.no_vector_file", path=path)
    binary = ".bin" in path.suffixes
    with path.open("rb") as file:
        # GloVe's own files lack the line that counts the words and dimensions.
        headless = path.suffix == ".txt" and len(file.readline().split()) > 2
    try:
        loaded = KeyedVectors.load_word2vec_format(
            str(path.resolve()), binary=binary, limit=_MOST_FILE_WORDS, no_header=headless
        )
    except (ValueError, EOFError) as error:
        raise InputError("methods.bad_vector_file", path=path, cause=str(error)) from error
    rows: dict[str, int] = {}
    for word, row in loaded.key_to_index.items():
        rows.setdefault(tidy(word), row)
    return WordVectors(list(rows), loaded.vectors[list(rows.values())])
