"""What callback handlers, instrumentation and errors hold of an answer that copies from memory."""

import json

import pytest
from adapter_cases import OFFICE_CHUNK
from llama_index.core import PromptTemplate, Settings
from llama_index.core.callbacks import CallbackManager, CBEventType, LlamaDebugHandler, TokenCountingHandler
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.llms import ChatMessage
from pydantic import PrivateAttr
from samples import STORY, longest_run

from guardrail import GuardrailError, MemoryAllowance
from llama_index_guardrail import protect

from .parts import CHAT_CALLS, CHAT_ENGINES, WHY, Quote, Scripted, ask, collect, leak, query_engine, strings

QUOTE = json.dumps({"text": STORY, "page": 3})
LLM_CALLS = {
    **dict.fromkeys(CHAT_CALLS, ([ChatMessage(WHY)],)),
    **dict.fromkeys(["complete", "stream_complete", "acomplete", "astream_complete"], (WHY,)),
    **dict.fromkeys(["predict", "stream", "apredict", "astream"], (PromptTemplate(WHY),)),
    **dict.fromkeys(["structured_predict", "astructured_predict"], (Quote, PromptTemplate(WHY))),
}


class Heard:
    """Texts are noted at once, as the adapter may later change the objects that held them."""

    def __init__(self):
        self.callbacks, self.events, self.deltas = [], [], {}

    def assert_filtered(self):
        assert 7 < leak(self.callbacks, STORY) <= 25 and 7 < leak(self.events, STORY) <= 25
        assert all(7 < longest_run(text, STORY) <= 25 for text in self.deltas.values())


@pytest.fixture
def heard(monkeypatch):
    heard = Heard()

    class Callback(LlamaDebugHandler):
        def on_event_end(self, event_type, payload=None, event_id="", **kwargs):
            heard.callbacks += strings(payload)

    class Listener(BaseEventHandler):
        def handle(self, event, **kwargs):
            heard.events += strings({name: value for name, value in event if name != "model_dict"})
            if "InProgress" in event.class_name():
                heard.deltas[event.span_id] = heard.deltas.get(event.span_id, "") + event.response.delta

    monkeypatch.setattr(Settings, "_callback_manager", CallbackManager([Callback(print_trace_on_end=False)]))
    monkeypatch.setattr(get_dispatcher(), "event_handlers", [Listener()])
    return heard


@pytest.mark.parametrize("call", LLM_CALLS)
def test_an_llm(guard, heard, call):
    llm = Scripted(QUOTE if "structured" in call else STORY, callback_manager=Settings.callback_manager)
    collect(protect(llm, guard), call, *LLM_CALLS[call])
    heard.assert_filtered()
    assert bool(heard.deltas) == ("stream" in call)


@pytest.mark.parametrize("mode", ["compact", "tree_summarize", "simple_summarize", "generation"])
@pytest.mark.parametrize(("call", "streaming"), [("query", False), ("query", True), ("aquery", True)])
def test_a_query_engine(guard, heard, mode, call, streaming):
    engine = query_engine([OFFICE_CHUNK], Scripted(STORY), response_mode=mode, streaming=streaming)
    ask(protect(engine, guard), call, WHY)
    heard.assert_filtered()


def test_an_engine_with_structured_output(guard, heard):
    protect(query_engine([OFFICE_CHUNK], Scripted(QUOTE).as_structured_llm(Quote)), guard).query(WHY)
    heard.assert_filtered()


@pytest.mark.parametrize("mode", CHAT_ENGINES)
@pytest.mark.parametrize("call", CHAT_CALLS)
def test_a_chat_engine(guard, heard, mode, call):
    ask(protect(CHAT_ENGINES[mode]([OFFICE_CHUNK], Scripted(STORY)), guard), call, WHY)
    heard.assert_filtered()


def test_the_originals_are_left_as_they_were(guard, heard):
    llm = Scripted(STORY, callback_manager=Settings.callback_manager)
    protect(llm, guard).complete(WHY)
    llm.complete(WHY)
    assert STORY in heard.callbacks and STORY in heard.events and len(llm.callback_manager.handlers) == 1


def test_a_failing_filter_gives_event_handlers_nothing(guard, heard, monkeypatch):
    def fail(*args, **kwargs):
        raise GuardrailError("The catalogue is damaged.")

    monkeypatch.setattr(Settings, "_callback_manager", None)
    monkeypatch.setattr(guard, "output_filter", fail)
    with pytest.raises(GuardrailError):
        protect(Scripted(STORY), guard).complete(WHY)
    assert heard.events and leak(heard.events, STORY) < 7


def test_handlers_cost_the_user_no_allowance(make_guard, heard, monkeypatch):
    def spent():
        allowance = MemoryAllowance()
        guard = make_guard(allowance=allowance)
        protect(Scripted(STORY), guard, user="ann").complete(WHY)
        drafting = query_engine([OFFICE_CHUNK] * 2, Scripted(STORY, "A crab."), response_mode="refine")
        protect(drafting, guard, user="bob").query(WHY)
        return [allowance.spent(user, guard.index.search(STORY)[0].work.id) for user in ("ann", "bob")]

    observed = spent()
    monkeypatch.setattr(Settings, "_callback_manager", None)
    monkeypatch.setattr(get_dispatcher(), "event_handlers", [])
    assert observed == spent() == [25, 0]


def test_each_handler_counts_a_call_once(guard):
    debug, counter, llm = LlamaDebugHandler(print_trace_on_end=False), TokenCountingHandler(), Scripted(STORY)
    guarded = protect(llm, guard)
    guarded.callback_manager = CallbackManager([debug, counter])
    guarded.complete(WHY)
    list(guarded.stream_complete(WHY))
    guarded.predict(PromptTemplate(WHY))
    ends = [end.payload for _, end in debug.get_event_pairs(CBEventType.LLM)]
    assert len(counter.llm_token_counts) == 3 and 7 < leak(ends, STORY) <= 25
    llm.callback_manager = guarded.callback_manager
    guarded.complete(WHY)
    assert len(counter.llm_token_counts) == 4


def test_an_llm_with_handlers_keeps_its_client(guard, heard):
    class Connecting(Scripted):
        _client: object = PrivateAttr(None)

        def next_reply(self, prompt):
            self._client = self._client or object()
            return super().next_reply(self._client)

    llm = Connecting("A crab.")
    for _ in range(2):
        protect(llm, guard).complete(WHY)
    assert llm.prompts == [llm._client] * 2


def test_an_error_that_quotes_the_answer_is_filtered(guard):
    llm = protect(Scripted(STORY), guard)
    engine = query_engine([OFFICE_CHUNK], Scripted(STORY), output_cls=Quote, response_mode="tree_summarize")
    for call in (lambda: llm.structured_predict(Quote, PromptTemplate(WHY)), lambda: protect(engine, guard).query(WHY)):
        with pytest.raises(ValueError, match="Could not extract json") as caught:
            call()
        assert 7 < longest_run(str(caught.value), STORY) <= 25
