"""Compares every judge on one split by work: the paper's Table 1, and more."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from guardrail.probe import LeakageJudge
from guardrail.probe.head import Head
from guardrail.probe.leakage_inputs import POOLINGS, RECIPES, Recipe
from guardrail.probe.prefill import Prefill
from guardrail.training import timing
from guardrail.training.asking import ask, ask_all
from guardrail.training.cache import Cache
from guardrail.training.dataset import Dataset, Mask
from guardrail.training.examples import Example
from guardrail.training.fitting import FALSE_ALARMS, probe_scores
from guardrail.training.generation import Generator
from guardrail.training.heads import train_variants
from guardrail.training.labels import DIVISIONS, LEAK_OVERLAP, LEFT_OUT, at_threshold, by_division
from guardrail.training.metrics import detailed, figures
from guardrail.training.progress import with_progress
from guardrail.training.splits import TooFewLeaks, check_learnable, held_out

FORMAT = 1
ALL_PAIRS = "All pairs"
INDEX, ASKED, PAPER, OURS, SHIPPED = "Index only", "LLM as judge", "Paper's judge", "Our judge", "Shipped judge"
WITH_REFERENCES = ", with references"

_SWEPT_LAYERS = 8

Scored = tuple[str, NDArray[np.float64], float]  # a judge's name, its scores on the test pairs, and its threshold


def swept_layers(prefill: Prefill, layer: int) -> list[int]:
    return sorted({layer, *np.linspace(1, prefill.layers, _SWEPT_LAYERS).round().astype(int).tolist()})


@dataclass
class Evaluation:
    dataset: Dataset
    prefill: Prefill
    cache: Cache
    paper: Recipe
    leak_at: float = LEAK_OVERLAP
    false_alarms: float = FALSE_ALARMS
    test_works: Collection[str] = ()  # a third of them by default
    _heads: dict[str, Head] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._labels = at_threshold(self.dataset.overlaps, self.leak_at)
        works = self.dataset.works
        self._test = np.isin(works, list(self.test_works)) if self.test_works else held_out(works, self._labels)
        self._heads[SHIPPED] = Head.load(None, kind="leakage", pooling=RECIPES)

    def run(self, generator: Generator, timed: int) -> dict[str, Any]:
        divisions = {f"Division {percent}%": by_division(self.dataset.overlaps, percent) for percent in DIVISIONS}
        table = {name: self._column(labels) for name, labels in ({ALL_PAIRS: self._labels} | divisions).items()}
        if all("problem" in column for column in table.values()):
            raise TooFewLeaks(table[ALL_PAIRS]["problem"])
        return {
            "format": FORMAT,
            "setup": self._setup(generator),
            "table": table,
            "sweep": [] if "problem" in table[ALL_PAIRS] else self._sweep(),
            "milliseconds": self._times(generator, timed),
        }

    def _setup(self, generator: Generator) -> dict[str, Any]:
        works = np.array(self.dataset.works)
        return {
            "model": self.prefill.name,
            "generator": generator.name,
            "device": str(self.prefill.model.device),
            "precision": str(self.prefill.model.dtype).removeprefix("torch."),
            "layer": self.paper.layer,
            "pooling": self.paper.pooling,
            "encoder": self.paper.encoder,
            "leak_at": self.leak_at,
            "false_alarm_target": self.false_alarms,
            "pairs": len(works),
            "pairs_with_references": int(self.dataset.referenced.sum()),
            "leaks": int(self._labels.sum()),
            "works": len(set(works)),
            "test_works": len(set(works[self._test])),
        }

    def _column(self, labels: NDArray[np.int64]) -> dict[str, Any]:
        tested = self._test & (labels != LEFT_OUT)
        works = list(np.array(self.dataset.works)[tested])
        try:
            check_learnable(self.dataset.works, labels)
            trained = list(self._trained(labels, tested))
            judges = {
                name: detailed(scores, labels[tested], works, threshold)
                for name, scores, threshold in (*self._baselines(tested), *trained, *self._shipped(tested))
            }
        except TooFewLeaks as error:
            return {"problem": str(error)}
        return {"judges": judges}

    def _baselines(self, tested: Mask) -> Iterator[Scored]:
        examples = [self.dataset.examples[row] for row in tested.nonzero()[0].tolist()]
        yield INDEX, self.dataset.referenced[tested].astype(float), 0.5
        for name, pairs in (
            (ASKED, [(example.prompt, "") for example in examples]),
            (ASKED + WITH_REFERENCES, [(example.prompt, example.reference) for example in examples]),
        ):
            yield name, ask_all(self.prefill, pairs, self.cache), 0.5

    def _trained(self, labels: NDArray[np.int64], tested: Mask) -> Iterator[Scored]:
        recipes = {PAPER: self.paper, OURS: replace(self.paper, likelihoods=True, encoder=None)}
        for name, recipe in with_progress(recipes.items(), "Training"):
            trained = train_variants(self.dataset, recipe, labels, self._test, self.false_alarms)
            head = trained.head(self.prefill.name, {})
            self._heads.setdefault(name, head)
            alone, both = self.dataset.scores(head, tested, references=False), self.dataset.scores(head, tested)
            yield name, alone, trained.fitted["prompt"].threshold(self.false_alarms)
            yield name + WITH_REFERENCES, both, trained.threshold

    def _shipped(self, tested: Mask) -> Iterator[Scored]:
        head = self._heads[SHIPPED]
        yield SHIPPED, self.dataset.scores(head, tested, references=False), head.card.threshold
        yield SHIPPED + WITH_REFERENCES, self.dataset.scores(head, tested), head.card.threshold

    def _sweep(self) -> list[dict[str, Any]]:
        """On the training works alone, so that a layer chosen from it can still be tested."""
        works, labels = list(np.array(self.dataset.works)[~self._test]), self._labels[~self._test]
        points = []
        for layer in with_progress(swept_layers(self.prefill, self.paper.layer or 1), "Sweeping layers"):
            for pooling in POOLINGS:
                states = self.dataset.inputs(Recipe(False, pooling, layer), "prompt", ~self._test)
                found = figures(probe_scores(states, labels, works), labels)
                points.append({"layer": layer, "pooling": pooling, **{k: found[k] for k in ("accuracy", "auroc")}})
        return points

    def _times(self, generator: Generator, count: int) -> dict[str, float]:
        ways: dict[str, timing.Way] = {
            timing.GENERATING: timing.generating(generator),
            ASKED: lambda example: ask(self.prefill, example.prompt),
            ASKED + WITH_REFERENCES: lambda example: ask(self.prefill, example.prompt, example.reference),
        }
        for name in (PAPER, OURS, SHIPPED):
            judge = LeakageJudge(self.prefill, self._heads[name])
            ways |= {name: partial(_judge, judge, False), name + WITH_REFERENCES: partial(_judge, judge, True)}
        return timing.median_milliseconds(ways, self.dataset.examples[: count + 1])


def _judge(judge: LeakageJudge, references: bool, example: Example) -> list[float]:
    return judge.score([example.prompt], [example.reference if references else None])
