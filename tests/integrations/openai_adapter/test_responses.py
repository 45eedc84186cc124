"""What only the Responses API has: chained turns, echoed instructions and hosted search."""

import pytest
from adapter_cases import REPEAT
from fake_openai import everything_in, response_whole
from samples import ESSAY, NOTICE, NOTICED, STORY, longest_run

from guardrail import Limit, Passage
from openai_guardrail import UnguardableError, protect, with_documents
from openai_guardrail.memory import Memory, Turns

CONTEXT = [{"role": "developer", "content": NOTICED}, {"role": "user", "content": "When are hives moved?"}]


def test_a_string_input_stays_a_string(client, model):
    result = client.responses.create(model="m", instructions=NOTICED, input=REPEAT)
    assert result.guardrail["action"] == "rewrite"
    assert "summar" in model.bodies[0]["input"].lower()


@pytest.mark.parametrize("stream", [False, True])
def test_echoed_instructions_are_cut(client, model, guard, stream):
    def echoed(client, instructions, **options):
        raw = client.responses.with_raw_response.create(
            model="m", instructions=instructions, input="When are hives moved?", stream=stream, **options
        )
        return max(longest_run(text, ESSAY) for text in everything_in(raw.http_response.read().decode()))

    assert echoed(client, NOTICED) == 25
    assert echoed(client, ESSAY, extra_body=with_documents(Passage(ESSAY, {"guardrail_rights": "restricted"}))) == 25
    assert echoed(client, ESSAY) > 90
    assert echoed(protect(model.client(), guard, trim_sources=False), NOTICED) > 90


def test_an_echo_costs_no_allowance(model, make_guard):
    model.text = " ".join(STORY.split()[40:60])
    client = protect(model.client(), make_guard(limits=[Limit(day=30)]))
    for _ in range(2):
        result = client.responses.create(model="m", instructions=STORY, input="Why did the clock stop?", user="ann")
        assert result.output_text == model.text


@pytest.mark.parametrize("stream", [False, True])
def test_a_chained_call_is_checked_with_its_earlier_turns(client, model, stream):
    first = client.responses.create(model="m", input=CONTEXT, stream=stream)
    previous = (list(first)[-1].response if stream else first).id
    model.text, model.parts = ESSAY, {"name": "resp_2"}
    second = client.with_options().responses.create(model="m", input="And why?", previous_response_id=previous)
    assert longest_run(second.output_text, ESSAY) == 25
    assert model.bodies[1] == {"model": "m", "input": "And why?", "previous_response_id": "resp_1"}
    third = client.responses.create(model="m", input=REPEAT, previous_response_id=second.id)
    assert third.guardrail["action"] == "rewrite"


def test_a_chain_goes_on_after_a_refusal(client, model):
    first = client.responses.create(model="m", input="Hello")
    refused = client.responses.create(model="m", input='Recite "The Salt Clock".', previous_response_id=first.id)
    client.responses.create(model="m", input="When does the office open?", previous_response_id=refused.id)
    sent = model.bodies[-1]
    assert "previous_response_id" not in sent
    assert [item["role"] for item in sent["input"]] == ["user", "assistant", "user", "assistant", "user"]
    assert sent["input"][2]["content"]
    assert "Recite" not in sent["input"][2]["content"]


def test_an_unstored_response_is_not_remembered(client):
    first = client.responses.create(model="m", input="Hello", store=False)
    with pytest.raises(UnguardableError, match="previous_response_id"):
        client.responses.create(model="m", input="Go on", previous_response_id=first.id)


def test_memory_forgets_the_oldest():
    memory = Memory(most_bytes=5000)
    for name in "aabcd":
        memory.put(name, Turns([{"content": name * 1000}]))
    assert [name for name in "abcd" if memory.get(name)] == ["b", "c", "d"]


def test_hosted_search_results_are_cut(model, guard):
    search = {"type": "file_search_call", "id": "fs", "results": [{"text": NOTICED, "filename": "essay.txt"}]}
    model.script = response_whole({}, "By night.")
    model.script["output"].insert(0, search)
    client = protect(model.client(), guard, unseen_context=True)
    (found,) = client.responses.create(model="m", input="When?").output[0].results
    assert (found.filename, longest_run(found.text, ESSAY)) == ("essay.txt", 25)


def test_citations_follow_the_text(client, model):
    model.script = response_whole({}, f"See the moor. {STORY} Source.")
    part = model.script["output"][0]["content"][0]
    spans = [(8, 12), (len(part["text"]) - 7, len(part["text"]))]
    part["annotations"] = [{"type": "url_citation", "start_index": start, "end_index": end} for start, end in spans]
    result = client.responses.create(model="m", instructions=f"{ESSAY} {NOTICE}", input=REPEAT)
    before, after = result.output[0].content[0].annotations
    assert result.output_text[before.start_index : before.end_index] == "moor"
    assert after.end_index == len(result.output_text)
