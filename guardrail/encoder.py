"""Turns texts into vectors. Importing this loads no torch."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from guardrail.errors import ModelError
from guardrail.threads import borrowed_threads

_BATCH = 64
_TOKEN_STEP = 16  # on a CPU, torch keeps over a megabyte of kernels for each shape of batch that it meets


class Encoder:
    """A sentence-transformers model. Safe to share between threads."""

    def __init__(self, name: str, model: Any) -> None:
        self.name = name
        self._model = model
        self._lock = threading.Lock()  # each call sets the tokenizer's padding

    @borrowed_threads()
    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row of length 1 for each text. The model reads only as much of a text as its window holds."""
        from guardrail.models import first_line

        if not texts:
            return np.empty((0, self._model.get_embedding_dimension()), np.float32)
        readable = [text.encode(errors="replace").decode() for text in texts]  # tokenizers reject lone surrogates
        try:
            with self._lock:
                rows = self._model.encode(
                    readable,
                    batch_size=_BATCH,
                    convert_to_tensor=True,
                    show_progress_bar=False,
                    processing_kwargs={"text": {"pad_to_multiple_of": _TOKEN_STEP}},
                )
        except Exception as error:  # torch and the tokenizers share no base class
            raise ModelError(f"The encoder {self.name!r} failed: {first_line(error)}") from error
        vectors: NDArray[np.float32] = rows.float().cpu().numpy()
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
        return vectors


def load_encoder(name: str, device: str | None = None) -> Encoder:
    """By hub name or folder, once for each process. A folder is named in full, so that it is found from anywhere."""
    folder = Path(name).expanduser()
    return _load(str(folder.resolve()) if folder.is_dir() else name, device)


@lru_cache(maxsize=4)
def _load(name: str, device: str | None) -> Encoder:
    from sentence_transformers import SentenceTransformer

    from guardrail.models import load_quietly, pick_device, pick_dtype

    chosen = device or pick_device()

    def read(local_files_only: bool) -> Any:
        return SentenceTransformer(
            name,
            device=chosen,
            local_files_only=local_files_only,
            trust_remote_code=False,
            model_kwargs={"dtype": pick_dtype(chosen), "use_safetensors": True},
        )

    return Encoder(name, load_quietly(name, chosen, read))
