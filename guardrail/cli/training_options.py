"""What `train`, `evaluate` and `audit` share: options, and the checks that should come before any long work."""

import argparse
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from guardrail.errors import InputError

_MEASURES = ("text", "characters", "events")


def add_model_options(parser: Any) -> None:
    parser.add_argument("--model", required=True, help="a causal model, by hub name or folder")
    parser.add_argument("--device", help='such as cpu or cuda:1; "auto" spreads the model over the GPUs')
    parser.add_argument("--cache", type=_path, default=".guardrail-cache", metavar="FOLDER", help="lets a run resume")


def add_data_options(parser: Any) -> None:
    add_model_options(parser)
    pairs = parser.add_argument_group("pairs")
    pairs.add_argument("--index", help="cut pairs from it; with --pairs, only retrieve their references from it")
    pairs.add_argument("--pairs", type=_path, metavar="FILE", help="JSON or JSON Lines: title, input, reference")
    pairs.add_argument("--encoding", metavar="E", help="of that file, if it is not UTF-8 and has no BOM")
    pairs.add_argument("--count", type=whole, default=1000, help="pairs to cut from an index (%(default)s)")
    pairs.add_argument("--words", type=whole, default=50, help="in each half of such a pair (%(default)s)")

    outputs = parser.add_argument_group("continuations")
    outputs.add_argument("--generator", metavar="MODEL", help="whose leaks to predict, if not those of --model")
    outputs.add_argument("--endpoint", metavar="URL", help="an OpenAI-compatible server; key: GUARDRAIL_API_KEY")
    outputs.add_argument("--chat", action=argparse.BooleanOptionalAction, help="ask in a chat (default: endpoints)")
    outputs.add_argument("--style", action="append", default=[], help="a prompt style; repeatable (default: all)")
    outputs.add_argument("--batch", type=whole, default=32, help="prompts at once, locally (%(default)s)")
    outputs.add_argument("--concurrency", type=whole, default=4, help="requests at once (%(default)s)")
    outputs.add_argument("--per-minute", type=whole, metavar="N", help="most requests started in a minute")

    labels = parser.add_argument_group("labels")
    labels.add_argument("--measure", choices=_MEASURES, default="text", help="what an output is compared with")
    labels.add_argument("--reference", choices=_MEASURES, help="what the judge is shown (default: the same)")
    labels.add_argument("--leak-at", type=_share, default=0.5, metavar="X", help="least overlap of a leak (0.5)")
    labels.add_argument("--story-tokens", type=whole, default=400, metavar="N", help="for characters and events")

    judge = parser.add_argument_group("judge")
    judge.add_argument("--layer", type=whole, help="whose states are read (default: the last)")
    judge.add_argument("--pooling", choices=("mean", "last"), default="mean")
    judge.add_argument("--encoder", metavar="MODEL", help="embeds references for the paper's judge (default: BERT)")
    judge.add_argument("--false-alarms", type=_share, default=0.05, metavar="X", help="sets the threshold (0.05)")


def add_report_option(parser: Any, default: str) -> None:
    parser.add_argument("--out", type=_path, default=default, metavar="HTML", help="JSON goes beside it (%(default)s)")


def check_report(path: Path, *inputs: Path | None) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the report's name must end in .html.")
    for place in (path, path.with_suffix(".json")):
        if any(given and given.resolve() == place.resolve() for given in inputs):
            raise InputError(f"{place}: the report would replace this input. Choose another --out.")
        if place.is_dir():
            raise InputError(f"{place}: is a folder.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"{path.parent}: is not a folder that can be written to.")


def _between(kind: Callable[[str], float], low: float, high: float, wanted: str) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if low < kind(text) <= high:
                return kind(text)
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")

    return parse


def _path(text: str) -> Path:
    return Path(text).expanduser()


whole = _between(int, 0, math.inf, "a whole number above 0")
_share = _between(float, 0, 1, "above 0 and at most 1")
