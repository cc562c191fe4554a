"""BERTopic on lists of texts, for hotspots.py. It runs in a Python that has bertopic and jieba.

Arguments: a JSON file of {"texts": [...], "settings": [[min_topic_size, n_neighbors], ...]}, and
the JSON file to write. The texts are encoded once for all the settings.
"""

import json
import sys
import time
from pathlib import Path

import jieba
from bertopic import BERTopic
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import CountVectorizer
from umap import UMAP

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def topics(texts: list[str], vectors: object, size: int, neighbours: int) -> list[int]:
    model = BERTopic(
        language="multilingual",
        min_topic_size=size,
        umap_model=UMAP(neighbours, 5, "cosine", min_dist=0.0, random_state=0),
        vectorizer_model=CountVectorizer(tokenizer=jieba.lcut, token_pattern=None),
    )
    return [int(topic) for topic in model.fit_transform(texts, vectors)[0]]


if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    encoder = SentenceTransformer(ENCODER, device="cpu")
    start = time.process_time()
    vectors = encoder.encode(job["texts"], batch_size=64)
    result = {"encoding": time.process_time() - start, "runs": []}
    topics(job["texts"][:4200], vectors[:4200], 5, 15)  # so that compiling UMAP is not timed
    for size, neighbours in job["settings"]:
        start = time.process_time()
        found = topics(job["texts"], vectors, size, neighbours)
        result["runs"].append({"topics": found, "seconds": time.process_time() - start})
    Path(sys.argv[2]).write_text(json.dumps(result), encoding="utf-8")
