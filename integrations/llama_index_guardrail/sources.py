"""Cuts the nodes that go back to the caller."""

from collections.abc import Sequence

from llama_index.core.schema import BaseNode, NodeWithScore

from guardrail import Decision, Guard, Passage
from llama_index_guardrail.nodes import metadata_of, running_texts, with_text
from llama_index_guardrail.values import map_strings


def cut_sources(nodes: Sequence[NodeWithScore], decision: Decision, guard: Guard) -> list[NodeWithScore]:
    """`decision` is about these nodes, in this order."""
    values = [_texts_beside(scored.node) for scored in nodes]
    if any(values):
        return _cut_with_metadata(nodes, values, guard)
    return [
        scored if source.text == scored.get_content() else with_text(scored, source.text)
        for scored, source in zip(nodes, decision.sources, strict=True)
    ]


def _cut_with_metadata(nodes: Sequence[NodeWithScore], values: list[list[str]], guard: Guard) -> list[NodeWithScore]:
    # A node's own notice must reach its metadata, so each needs a source of some kind.
    bodies = [Passage(n.get_content(), {"id": n.node_id, **metadata_of(n.node)}) for n in nodes]
    beside = [(at, Passage(text, bodies[at].metadata)) for at, texts in enumerate(values) for text in texts]
    # A value within the limit by itself, such as a long title, is kept whatever the nodes have used up.
    alone = guard.check_many([("", [value, bodies[at]]) for at, value in beside])
    over = [pair for pair, one in zip(beside, alone, strict=True) if one.sources[0].text != pair[1].text]
    sources = guard.check("", [*bodies, *(value for _, value in over)]).sources
    changes: list[dict[str, str]] = [{} for _ in nodes]
    for (at, value), source in zip(over, sources[len(nodes) :], strict=True):
        changes[at][value.text] = source.text
    return list(map(_changed, nodes, sources, changes))


def _changed(scored: NodeWithScore, source: Passage, changes: dict[str, str]) -> NodeWithScore:
    if not changes and source.text == scored.get_content():
        return scored
    fields = {"metadata": scored.node.metadata, "relationships": scored.node.relationships}
    return with_text(scored, source.text, **map_strings(fields, lambda text: changes.get(text, text)))


def _texts_beside(node: BaseNode) -> list[str]:
    """A node also carries the metadata of its neighbours and its parent."""
    related = [
        info for entry in node.relationships.values() for info in (entry if isinstance(entry, list) else [entry])
    ]
    every = [node.metadata, *(info.metadata for info in related if info.metadata != node.metadata)]
    return list(dict.fromkeys(text for metadata in every for text in running_texts(metadata)))
