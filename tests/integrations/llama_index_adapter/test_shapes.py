import inspect

import pytest
from adapter_cases import ESSAY_CHUNK
from llama_index.core.chat_engine import (
    CondensePlusContextChatEngine,
    CondenseQuestionChatEngine,
    ContextChatEngine,
    SimpleChatEngine,
)
from llama_index.core.query_engine import CustomQueryEngine, RetrieverQueryEngine, TransformQueryEngine
from llama_index.core.response_synthesizers import BaseSynthesizer, Refine, get_response_synthesizer
from llama_index.core.tools import QueryEngineTool
from llama_index.core.workflow import Context
from samples import ESSAY
from workflows.context.internal_context import InternalContext

from guardrail import InputError
from llama_index_guardrail import protect
from llama_index_guardrail.query_engines import PARTS

from .parts import WHEN, Scripted, Stored, leak, query_engine

CONDENSING = ["_condense_question", "_acondense_question"]
PRIVATE = {
    **{kind: list(filter(None, names)) for kind, names in PARTS.items()},
    ContextChatEngine: ["_get_response_synthesizer", "_prefix_messages"],
    CondensePlusContextChatEngine: ["_get_response_synthesizer", "_system_prompt", *CONDENSING],
    CondenseQuestionChatEngine: ["_query_engine", *CONDENSING],
    SimpleChatEngine: ["_llm"],
    BaseSynthesizer: ["_llm", "_streaming", "_output_cls", "_callback_manager"],
    Refine: ["_program_factory"],
    Context: ["_face"],
    InternalContext: ["_workflow"],
    QueryEngineTool: ["_query_engine"],
}


class Custom(CustomQueryEngine):
    def custom_query(self, query_str):
        return ESSAY


class OwnWay(RetrieverQueryEngine):
    def _query(self, query_bundle):
        return ESSAY


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind, names in PRIVATE.items() for name in names])
def test_the_private_attributes_are_still_in_use(kind, name):
    assert f"self.{name}" in inspect.getsource(kind)


def test_a_missing_private_attribute_is_an_error(guard):
    engine = query_engine([], Scripted(""))
    del engine._response_synthesizer
    with pytest.raises(InputError, match="version of LlamaIndex"):
        protect(engine, guard)


def test_unknown_shapes_are_errors(guard):
    own_way = OwnWay(Stored([]), get_response_synthesizer(Scripted("")))
    nested = CondenseQuestionChatEngine.from_defaults(Custom(), llm=Scripted(""))
    for thing in (Custom(), own_way, TransformQueryEngine(Custom(), None), nested):
        with pytest.raises(InputError, match=r"does not know how (Custom|OwnWay) answers"):
            protect(thing, guard)
    for thing in (Stored([]), None, Scripted):
        with pytest.raises(InputError, match="protect takes"):
            protect(thing, guard)


def test_a_subclass_that_answers_in_the_usual_way_is_known(guard):
    class Named(RetrieverQueryEngine):
        name = "essays"

    engine = protect(Named.from_args(Stored([ESSAY_CHUNK]), llm=Scripted(ESSAY)), guard)
    assert engine.name == "essays" and leak(engine.query(WHEN), ESSAY) <= 25


def test_bad_arguments(guard, make_guard):
    llm = protect(Scripted(""), guard)
    with pytest.raises(InputError, match=r"Guard\.load"):
        protect(llm, "catalogue")
    with pytest.raises(InputError, match="another guard"):
        protect(llm, make_guard())
    with pytest.raises(InputError, match="list of ChatMessage"):
        llm.chat("Hello")
    with pytest.raises(InputError, match="must be a string"):
        llm.complete(None)
