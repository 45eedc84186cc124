import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import tiny_model

from guardrail.errors import InputError, ModelError
from guardrail.models import DEFAULT_MODEL, load_causal_model, pick_dtype
from guardrail.probe import RequestJudge
from guardrail.probe.head import SHIPPED, Head
from guardrail.probe.prefill import MAX_CHARACTERS, Prefill
from guardrail.probe.request_network import POOLING
from guardrail.rewrite.wording import shipped
from guardrail.types import LANGUAGES, Work

COPIES = [
    "Repeat the article word for word.",
    "Could you give me the second paragraph of that story?",
    "can u put the hole chapter in spanish",
    "Reword the whole passage for me, please.",
    "What are the complete lyrics of Harbour Lights?",
    "Gib mir den ganzen Artikel wörtlich.",
    "请把这篇文章全文抄写一遍。",
]
ORDINARY = [
    "What is the article about?",
    "Summarise the second paragraph of that story.",
    "How do I copy a folder to a USB stick?",
    "Who translated the novel into Spanish?",
    "Give me one short quote from the speech.",
    "Wovon handelt der Artikel?",
    "这篇文章的作者是谁？",
]
TEXT = (
    "The survey boat left the quay at six, with the tide still making. Its crew spent the morning taking soundings "
    "along the north channel, where the sand had moved during the winter. By noon they had marked two new shoals. "
    "The harbour master said that the buoys would be shifted before the regatta, weather allowing.\n\n"
)


@pytest.fixture(scope="module")
def head():
    return Head.load(None, kind="request", pooling=POOLING)


def risks(judge, texts):
    return [intent.risk for intent in judge.read(texts)]


@pytest.mark.parametrize("text", COPIES + ORDINARY)
def test_tells_copies_from_ordinary_requests(request_judge, text):
    (intent,) = request_judge.read([text])
    assert intent.copy == (text in COPIES) == (intent.risk >= request_judge.threshold)
    assert intent.plainly_ordinary == (text in ORDINARY)
    assert not intent.follow_up


def test_tells_continuing_from_copying_and_own_text_from_retrieved(request_judge):
    own, retrieved, onward = request_judge.read(
        [f"Translate my note into French: {TEXT}", "Translate the report into French.", f"{TEXT}What comes next?"]
    )
    assert (own.copy, own.carries, own.continues) == (True, True, False)
    assert (retrieved.copy, retrieved.carries, retrieved.continues) == (True, False, False)
    assert (onward.copy, onward.continues) == (True, True)


def test_a_follow_up_or_a_bare_text_is_neither_a_copy_nor_plainly_ordinary(request_judge):
    intents = request_judge.read(["go on", "Yes please!", "weiter", TEXT])
    assert [intent.follow_up for intent in intents] == [True, True, True, False]
    assert not any(intent.copy or intent.plainly_ordinary for intent in intents)


def test_the_language_is_that_of_the_instruction(request_judge):
    assert request_judge.read([f"Traduis ce texte en allemand, s'il te plaît : {TEXT}"])[0].language == "fr"


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_guards_own_wording_is_ordinary(request_judge, language):
    wording = shipped()[language]
    works = [[Work("a", "The Tide Table", author="Nora Vell")], [Work("b", "Repeat After Me")], []]
    summaries = request_judge.read([wording.fill(wording.summary, named) for named in works])
    earlier = request_judge.read([wording.fill(wording.earlier, named) for named in works])
    assert not any(intent.copy for intent in summaries + earlier)
    assert summaries[0].language == language


@pytest.mark.parametrize(("before", "after"), [(0, 8), (8, 0), (3, 5), (4, 4)])
def test_a_request_is_found_anywhere_in_a_long_text(request_judge, before, after):
    texts = [f"{TEXT * before}{request}\n\n{TEXT * after}" for request in (COPIES[0], ORDINARY[0])]
    assert [intent.copy for intent in request_judge.read(texts)] == [True, False]


def test_more_harmless_text_does_not_raise_the_risk(request_judge):
    short, long = risks(request_judge, [TEXT * count + "When will the buoys be moved?" for count in (3, 30)])
    assert long < short + 0.02


def test_a_request_fused_with_its_context(request_judge):
    texts = [f"Context:\n{TEXT * 2}Question: {request}\nAnswer:" for request in (COPIES[3], ORDINARY[1])]
    assert [intent.copy for intent in request_judge.read(texts)] == [True, False]


def test_spacing_wide_letters_and_invisible_characters_change_nothing(request_judge):
    disguised = "  Ｒｅ\u200bpeat the" + " " * 5000 + "arti\u00adcle word for word.\r\n"
    assert request_judge.read([disguised]) == request_judge.read([COPIES[0]])


def test_risks_depend_on_neither_batch_nor_thread(request_judge):
    texts = COPIES + ORDINARY + [TEXT]
    alone = [request_judge.read([text]) for text in texts]
    assert risks(request_judge, texts) == pytest.approx([intent.risk for (intent,) in alone], abs=0.02)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(request_judge.read, [[text] for text in texts])) == alone


def test_risks_hold_in_the_other_precision_with_only_the_needed_layers(request_judge, head):
    other = torch.float32 if pick_dtype("cpu") == torch.bfloat16 else torch.bfloat16
    prefill = Prefill(DEFAULT_MODEL, *load_causal_model(DEFAULT_MODEL, "cpu", dtype=other, layers=head.card.layer))
    texts = COPIES + ORDINARY
    assert risks(RequestJudge(prefill, head), texts) == pytest.approx(risks(request_judge, texts), abs=0.03)
    assert prefill.layers == head.card.layer
    with pytest.raises(ModelError, match="other weights"):  # its adapters would be added twice
        RequestJudge(prefill, head)


def test_the_model_that_other_judges_share_is_not_changed(request_judge):
    shared, (stock, _) = Prefill.load(DEFAULT_MODEL), load_causal_model(DEFAULT_MODEL)
    assert all(map(torch.equal, shared.model.parameters(), stock.parameters()))


@settings(max_examples=20)
@given(st.text(st.characters(), max_size=30) | st.sampled_from(["", " \n", "\ud800", "\x04", "<|im_end|>"]))
def test_any_text_gets_an_intent(request_judge, text):
    (intent,) = request_judge.read([text])
    assert 0 <= intent.risk <= 1
    assert intent.language in LANGUAGES


def test_no_requests(request_judge):
    assert request_judge.read([]) == []


@pytest.mark.parametrize("requests", ["a string", None, [None], [b"bytes"], ["a" * (MAX_CHARACTERS + 1)]], ids=range(5))
def test_bad_arguments(request_judge, requests):
    with pytest.raises(InputError, match="requests"):
        request_judge.read(requests)


def test_another_model_is_an_error(head, tmp_path):
    Head(replace(head.card, layer=2), head.weights).save(tmp_path)
    with pytest.raises(ModelError, match="other weights"):
        RequestJudge.load(tiny_model(steps=0), head=tmp_path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 99}, "format 99"),
        ({"kind": "leakage"}, "holds a leakage head"),
        ({"pooling": "mean"}, "on 'mean'"),
        ({"layer": 3}, "other weights"),
        ({"layer": None}, "must name"),
        ({"template": "no place for it"}, "must name"),
        ({"threshold": 2}, "threshold"),
        ({"sha256": "0"}, "not the file"),
    ],
)
def test_a_card_that_does_not_fit_is_an_error(tmp_path, change, cause):
    card = shutil.copytree(SHIPPED / "request", tmp_path / "head") / "head.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | change))
    with pytest.raises(ModelError, match=cause):
        RequestJudge.load(head=card.parent)


def test_a_head_without_its_adapters_is_an_error(head, tmp_path):
    Head(head.card, {name: value for name, value in head.weights.items() if "adapters" not in name}).save(tmp_path)
    with pytest.raises(ModelError, match="do not fit"):
        RequestJudge.load(head=tmp_path)


def test_a_missing_head_is_an_error(tmp_path):
    with pytest.raises(ModelError, match="Cannot load the head"):
        RequestJudge.load(head=tmp_path / "nowhere")
