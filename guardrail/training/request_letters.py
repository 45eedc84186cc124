"""Fits the request head's score on runs of letters."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from guardrail.probe.request_letters import BUCKETS, letter_runs
from guardrail.probe.windows import tidy
from guardrail.training.samples import Sample


def fit_letters(samples: Sequence[Sample]) -> dict[str, Tensor]:
    labelled = {tidy(sample.instruction): sample.copy for sample in samples if sample.intent != "text"}
    runs = TfidfVectorizer(analyzer=letter_runs, min_df=2)
    line = LogisticRegression(C=20, class_weight="balanced", solver="liblinear", random_state=0)
    line.fit(runs.fit_transform(labelled), list(labelled.values()))
    table = np.zeros((2, BUCKETS), np.float16)
    table[:, runs.get_feature_names_out().astype(int)] = runs.idf_, line.coef_[0]
    return {"letters.runs": torch.from_numpy(table), "letters.bias": torch.tensor(float(line.intercept_[0]))}
