"""The two indexes of the books: without vectors and with them."""

import shutil
from unittest.mock import patch

import numpy as np
from index_books import read_books

from guardrail import Index
from guardrail.encoder import Encoder

REAL_VECTORS = 1000
EMBEDDED_BYTES = 200_000  # at the start of the first book, well within those


def build(manifest, folder):
    with Index.open(folder, create=True) as index:
        index.add_many(read_books(manifest))
    return folder


def with_vectors(plain, folder):
    """Embedding ten million words takes a quarter of an hour, so all but the first vectors are made up, near those."""
    encode, real, random = Encoder.encode, [], np.random.default_rng(0)

    def quickly(encoder, texts):
        if len(real) < REAL_VECTORS:
            real.extend(vectors := encode(encoder, texts))
            return vectors
        vectors = random.choice(real, len(texts))
        vectors += random.normal(scale=vectors.shape[1] ** -0.5, size=vectors.shape)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    with Index.open(shutil.copytree(plain, folder)) as index, patch.object(Encoder, "encode", quickly):
        index.embed()
    return folder
