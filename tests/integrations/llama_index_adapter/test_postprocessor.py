import pytest
from adapter_cases import OFFICE_CHUNK, REPEAT, every_case
from llama_index.core.postprocessor import MetadataReplacementPostProcessor
from llama_index.core.schema import TextNode
from samples import STORY, longest_run

from guardrail import InputError
from llama_index_guardrail import GuardPostprocessor

from .parts import Scripted, Stored, ask, query_engine


@every_case
@pytest.mark.parametrize("call", ["query", "aquery"])
def test_cases(guard, case, call):
    llm, decisions = Scripted("Fine."), []
    postprocessor = GuardPostprocessor(guard, on_decision=decisions.append)
    engine = query_engine(case.documents, llm, node_postprocessors=[postprocessor])
    ask(engine, call, case.query)
    assert [decision.action for decision in decisions] == [case.action]
    assert [node.text for node in engine.retriever.nodes] == [document.text for document in case.documents]
    if case.action == "allow":
        assert all(document.text in llm.prompts[0] for document in case.documents)
    elif case.action == "rewrite":
        assert longest_run(llm.prompts[0], case.protected) <= 25
    else:
        assert not llm.prompts


def test_a_later_metadata_replacement_brings_nothing_back(guard):
    node = TextNode(text=STORY.split(". ")[1], metadata={"window": STORY}, excluded_llm_metadata_keys=["window"])
    llm, postprocessors = Scripted("Fine."), [GuardPostprocessor(guard), MetadataReplacementPostProcessor("window")]
    query_engine([node], llm, node_postprocessors=postprocessors).query(REPEAT)
    assert 7 < longest_run(llm.prompts[0], STORY) <= 25


def test_it_needs_the_query(guard):
    with pytest.raises(InputError, match="needs the query"):
        GuardPostprocessor(guard).postprocess_nodes(Stored([OFFICE_CHUNK]).nodes)
