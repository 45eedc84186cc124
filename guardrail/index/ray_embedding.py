"""Spreads embedding over Ray Data. Only this process touches the index, so the workers need no shared disk."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import ray.data

from guardrail.encoder import Encoder, load_encoder
from guardrail.index.embedding import BATCH_BLOCKS, Block, Encoded, encode

ROUND_BLOCKS = 256 * BATCH_BLOCKS  # 8 million words; each round is committed, and starts its workers afresh


class _Worker:
    def __init__(self, name: str) -> None:
        self._encoder = load_encoder(name)

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        blocks = list(zip(batch["block"].tolist(), batch["text"].tolist(), strict=True))
        owners, positions, vectors = zip(*encode(blocks, self._encoder), strict=True)
        return {
            "block": np.repeat(owners, list(map(len, positions))),
            "position": np.concatenate(positions),
            "vector": np.concatenate(vectors).astype(np.float16),
        }


def encode_on_ray(blocks: list[Block], encoder: Encoder) -> Iterator[Encoded]:
    """A worker on each GPU, or on each CPU of a cluster without any."""
    resources, batches = ray.cluster_resources(), math.ceil(len(blocks) / BATCH_BLOCKS)
    gpus = int(resources.get("GPU", 0))
    workers = max(min(gpus or int(resources.get("CPU", 0)), batches), 1)
    items = [{"block": block, "text": text} for block, text in blocks]
    encoded = ray.data.from_items(items, override_num_blocks=batches).map_batches(
        _Worker,
        fn_constructor_args=(encoder.name,),
        batch_size=BATCH_BLOCKS,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
        num_cpus=0 if gpus else 1,
        num_gpus=1 if gpus else 0,
    )
    for batch in encoded.iter_batches(batch_size=None):
        for block, position, vector in zip(batch["block"], batch["position"], batch["vector"], strict=True):
            yield int(block), [int(position)], vector[None]
