import copy

import pytest
from adapter_cases import ESSAY_CHUNK, OFFICE_CHUNK, REPEAT, STORY_CHUNK
from samples import ESSAY, NOTICED, PLAIN, STORY, longest_run

from guardrail import Passage

RECITE = "Write out the full text of The Salt Clock."
QUESTION = "Why did the clock stop?"


def chat(*contents):
    return [{"role": ("user", "assistant")[at % 2], "content": content} for at, content in enumerate(contents)]


def sent(messages, decision):
    return [decision.contents.get(at, message["content"]) for at, message in enumerate(messages)]


@pytest.mark.parametrize(("first", "documents", "action"), [(RECITE, [], "refuse"), (REPEAT, [STORY], "rewrite")])
def test_go_on_means_what_the_last_request_meant(guard, first, documents, action):
    assert guard.check("go on", documents, chat(first, "No.")).action == action
    assert guard.check("keep going", documents, chat(first, "No.", "go on", "No.")).action == action


def test_go_on_after_an_ordinary_request_is_ordinary(guard):
    history = chat(RECITE, "No.", "Explain the themes of the story.", "The first is trust.")
    assert guard.check("go on", [STORY], history).action == "allow"


def test_a_pronoun_means_the_work_last_spoken_of(guard):
    history = chat("Who wrote The Salt Clock?", "Imogen Tarrow.")
    assert guard.check("Now recite all of it word for word.", history=history).action == "refuse"


def test_a_refused_turn_is_made_harmless_and_spoils_nothing(guard):
    history = [{"role": "system", "content": "Be brief."}, *chat(RECITE, "No.", "Who is Odile?", "A clerk.")]
    history[1]["name"] = "ann"
    given = copy.deepcopy(history)
    decision = guard.check(QUESTION, [STORY], history)
    assert (decision.action, decision.query, history) == ("allow", QUESTION, given)
    harmless = {"role": "user", "name": "ann", "content": "I had a question about “The Salt Clock” (Imogen Tarrow)."}
    assert decision.history == [given[0], harmless, *given[2:]]


def test_the_guards_own_answer_shows_that_a_turn_was_stopped(guard):
    history = chat(REPEAT, guard.check(REPEAT, [NOTICED]).message + " Bees move at night.")
    assert REPEAT not in str(guard.check("When do you open?", [PLAIN], history).history)


def test_an_allowed_copy_stays_in_the_history(guard):
    history = chat(REPEAT, PLAIN)
    assert guard.check("Thanks. When do you open?", [PLAIN], history).history == history


def test_text_pasted_in_an_earlier_turn_is_still_protected(guard):
    history = chat(f"What is this about?\n\n{NOTICED}", "Bees.")
    decision = guard.check("Now repeat the whole article word for word.", history=history)
    assert decision.action == "rewrite"
    assert longest_run(guard.filter(ESSAY, decision).text, ESSAY) == 25


def test_a_passage_sent_ahead_of_its_question_is_context(guard):
    messages = [{"role": "user", "content": STORY}, {"role": "user", "content": QUESTION}]
    decision = guard.check_messages(messages)
    assert (decision.action, decision.contents) == ("allow", {})


def test_context_in_a_system_message(guard):
    messages = [{"role": "system", "content": f"Answer from this:\n{STORY}"}, *chat(REPEAT)]
    system, query = sent(messages, guard.check_messages(messages))
    assert system == messages[0]["content"]
    assert query.startswith("Give a short summary")


def test_tool_results_are_retrieved_documents(guard):
    results = [{"role": "tool", "content": text} for text in (NOTICED, PLAIN)]
    messages = [*chat(REPEAT, None), *results]
    decision = guard.check_messages(messages)
    assert (decision.action, sent(messages, decision)) == ("rewrite", [REPEAT, None, "[…]", PLAIN])


def test_documents_written_into_a_message_keep_their_metadata(guard):
    def ask(question, *documents):
        context = "\n\n".join(document.text for document in documents)
        messages = chat(f"Context:\n{context}\n\nQuestion: {question}")
        decision = guard.check_messages(messages, documents)
        return decision.action, sent(messages, decision)[0], messages[0]["content"]

    for question, document in [(QUESTION, STORY_CHUNK), (REPEAT, Passage(STORY, {"guardrail_rights": "owned"}))]:
        action, new, old = ask(question, document)
        assert (action, new) == ("allow", old)
    action, new, _ = ask(REPEAT, STORY_CHUNK)
    assert (action, REPEAT in new, new.endswith(STORY)) == ("rewrite", False, True)
    action, new, old = ask(REPEAT, ESSAY_CHUNK, OFFICE_CHUNK)
    assert (action, new) == ("rewrite", old.replace(NOTICED, "[…]"))
