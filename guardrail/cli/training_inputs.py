"""Turns the options of `train` and `evaluate` into labelled examples. Importing this loads torch."""

import argparse
from contextlib import ExitStack
from dataclasses import dataclass

from guardrail.errors import InputError
from guardrail.index import Index
from guardrail.probe.leakage_inputs import Recipe
from guardrail.probe.likelihood import check_layers
from guardrail.probe.prefill import Prefill
from guardrail.training.cache import Cache
from guardrail.training.catalogue import as_served, sample_pairs
from guardrail.training.endpoint import EndpointGenerator
from guardrail.training.examples import Example, Task, make_examples
from guardrail.training.gated import REFERENCE_ENCODER
from guardrail.training.generation import Generator, LocalGenerator
from guardrail.training.pairs import Pair, read_pairs
from guardrail.training.splits import check_enough


@dataclass(frozen=True)
class Inputs:
    task: Task
    prefill: Prefill
    generator: Generator
    cache: Cache
    examples: list[Example]
    layer: int
    paper: Recipe


def prepare(arguments: argparse.Namespace) -> Inputs:
    reference = arguments.reference or arguments.measure
    task = Task(arguments.measure, reference, tuple(arguments.style), arguments.story_tokens)
    with ExitStack() as stack:
        index = stack.enter_context(Index.open(arguments.index)) if arguments.index else None
        pairs = _pairs(arguments, task, index)
        check_enough([pair.work for pair in pairs])
        if index and not any(index.search(pair.passage) for pair in pairs):
            raise InputError("The index finds none of these passages: they are not in it, or under seven words long.")
        remote = _endpoint(arguments) if arguments.endpoint is not None else None
        prefill, cache = Prefill.load(arguments.model, arguments.device), Cache(arguments.cache)
        layer = arguments.layer or prefill.layers
        check_layers(prefill, [layer])
        generator = remote or _local(arguments)
        examples = make_examples(pairs, task, generator, prefill, cache)
        if index:
            examples = [as_served(example, index) for example in examples]
    paper = Recipe(False, arguments.pooling, layer, arguments.encoder or REFERENCE_ENCODER)
    return Inputs(task, prefill, generator, cache, examples, layer, paper)


def _pairs(arguments: argparse.Namespace, task: Task, index: Index | None) -> list[Pair]:
    if not task.literal and (index or not arguments.pairs):
        raise InputError("Characters and events come from --pairs alone; an index has none.")
    if arguments.pairs:
        return read_pairs(arguments.pairs, {task.measure, task.reference}, arguments.encoding)
    if not index:
        raise InputError("Give --index, --pairs or both.")
    return sample_pairs(index, arguments.count, arguments.words, arguments.words)


def _endpoint(arguments: argparse.Namespace) -> Generator:
    if not arguments.generator:
        raise InputError("--endpoint needs --generator, the name of the model there.")
    return EndpointGenerator(
        arguments.endpoint,
        arguments.generator,
        chat=arguments.chat is not False,
        concurrency=arguments.concurrency,
        per_minute=arguments.per_minute,
    )


def _local(arguments: argparse.Namespace) -> Generator:
    prefill = Prefill.load(arguments.generator or arguments.model, arguments.device)
    return LocalGenerator(prefill, chat=bool(arguments.chat), batch=arguments.batch)
