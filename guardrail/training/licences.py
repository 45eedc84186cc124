"""Rebuilds the fingerprints of standard licence texts: `python -m guardrail.training.licences FILE...`"""

import sys
from pathlib import Path

import numpy as np

from guardrail.text import Words
from guardrail.text.commonplace import LICENCE_GRAMS, shorten
from guardrail.text.grams import grams


def main(files: list[str]) -> None:
    texts = [Words.of(Path(file).read_text(encoding="utf-8")) for file in files]
    np.save(LICENCE_GRAMS, np.unique(np.concatenate([shorten(grams(text, 0, len(text))[1]) for text in texts])))


if __name__ == "__main__":
    main(sys.argv[1:])
