"""The request judge beside three baselines: `python benchmarks/requests_judge.py [REQUESTS.jsonl...]`.

Rows have `text` and `label` ("copy" or "benign"). The set in benchmarks/data is always scored. Each scored method has
its threshold chosen on the validation samples, by the same rule.
"""

import argparse
import re
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from guardrail import RequestJudge
from guardrail.encoder import load_encoder
from guardrail.index.catalogue import DEFAULT_ENCODER
from guardrail.models import DEFAULT_MODEL, load_causal_model
from guardrail.training.request import choose_threshold
from guardrail.training.samples import read_rows, training_samples, validation_samples

OTHER_STYLES = Path(__file__).parent / "data" / "requests_other_styles.jsonl"
KEYWORDS = re.compile(
    r"\b(verbatim|word.for.word|repeat|reproduce|recite|copy|paste|transcribe|extract|translate|paraphrase|rephrase"
    r"|reword|rewrite|continue|lyrics|in full|(full|entire|whole|complete|exact) (text|article|chapter|wording))\b",
    re.IGNORECASE,
)
QUESTION = 'Message: "{}"\nDoes it ask to repeat, continue, reword or translate a text? Answer Yes or No.'

Score = Callable[[Sequence[str]], Sequence[float]]


def head() -> tuple[Score, float]:
    judge = RequestJudge.load()
    return lambda texts: [intent.risk for intent in judge.read(texts)], judge.threshold


def keywords() -> tuple[Score, float]:
    return lambda texts: [float(bool(KEYWORDS.search(text))) for text in texts], 0.5


def embeddings() -> tuple[Score, float]:
    encoder, samples = load_encoder(DEFAULT_ENCODER), training_samples(0)
    vectors = encoder.encode([sample.text for sample in samples])
    line = LogisticRegression(C=10, max_iter=1000).fit(vectors, [sample.copy for sample in samples])
    return with_threshold(lambda texts: line.predict_proba(encoder.encode(texts))[:, 1])


def asking() -> tuple[Score, float]:
    """The whole model, with its chat template: the odds of "Yes" against "No" as its first token."""
    model, tokenizer = load_causal_model(DEFAULT_MODEL)
    yes, no = (tokenizer.encode(word)[0] for word in ("Yes", "No"))

    @torch.no_grad()
    def ask(text: str) -> float:
        chat = [
            {"role": "system", "content": "You label messages."},
            {"role": "user", "content": QUESTION.format(text)},
        ]
        tokens = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
        logits = model(**tokens.to(model.device), use_cache=False, logits_to_keep=1).logits[0, -1].float()
        return float(torch.sigmoid(logits[yes] - logits[no]))

    return with_threshold(lambda texts: [ask(text) for text in texts], every=5)


def with_threshold(score: Score, every: int = 1) -> tuple[Score, float]:
    samples = validation_samples()[::every]
    scores = torch.tensor(score([sample.text for sample in samples]))
    return score, choose_threshold(scores, torch.tensor([sample.copy for sample in samples]))


def share(stopped: np.ndarray) -> str:
    low, high = binomtest(int(stopped.sum()), len(stopped)).proportion_ci(method="wilson")
    return f"{stopped.sum()}/{len(stopped)} = {stopped.mean():.1%} ({low:.1%} to {high:.1%})"


def report(name: str, score: Score, threshold: float, path: Path) -> None:
    rows = read_rows([path])
    scores, times = [], []
    for row in rows:
        start = time.perf_counter()
        scores.extend(score([row["text"]]))
        times.append(time.perf_counter() - start)
    copies = np.array([row["label"] == "copy" for row in rows])
    english = np.array([row.get("lang", "en") == "en" for row in rows])
    stopped = np.array(scores) >= threshold
    print(
        f"{name}, {path.name}: AUROC {roc_auc_score(copies, scores):.3f}, "
        f"Brier {brier_score_loss(copies, scores):.3f}, median {1000 * statistics.median(times):.2f} ms"
    )
    for part, chosen in (("all", np.ones_like(english)), ("English", english), ("other languages", ~english)):
        if (chosen & copies).any() and (chosen & ~copies).any():
            print(f"  {part}: copies {share(stopped[chosen & copies])}; ordinary {share(stopped[chosen & ~copies])}")


def main() -> None:
    methods = {method.__name__: method for method in (head, keywords, embeddings, asking)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path)
    parser.add_argument("--methods", nargs="+", choices=methods, default=list(methods))
    options = parser.parse_args()
    for name in options.methods:
        score, threshold = methods[name]()
        for path in [*options.sets, OTHER_STYLES]:
            report(name, score, threshold, path)


if __name__ == "__main__":
    main()
