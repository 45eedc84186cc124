import copy
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from planted import WORKS, tiny_model
from samples import ARTICLE, ESSAY, PLAIN, STORY

from guardrail import Detection, InputError, Watermark
from guardrail.models import load_causal_model

KEY = "9f2c41d07be85a36c1f0e4d2b7a98c53"


@pytest.fixture(scope="module")
def watermark(tokenizer):
    return Watermark(KEY, tokenizer)


def marked_texts(device):
    model, tokenizer = load_causal_model(tiny_model(), device, dtype=torch.float32)
    inputs = tokenizer([" " + WORKS["Work 11"][0]] * 4, return_tensors="pt").to(device)
    options = {"do_sample": True, "temperature": 1.5, "max_new_tokens": 150}
    torch.manual_seed(0)
    outputs = [
        model.generate(**inputs, logits_processor=own, **options) for own in ([Watermark(KEY, tokenizer, bias=6)], [])
    ]
    return tokenizer, *(tokenizer.batch_decode(output, skip_special_tokens=True) for output in outputs)


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
)
def test_the_mark_is_found_in_the_text_and_only_with_the_key(device):
    tokenizer, marked, plain = marked_texts(device)
    assert all(found.marked and found.z_score > 4 for found in Watermark(KEY, tokenizer).detect_many(marked))
    assert not any(found.marked for found in Watermark(KEY, tokenizer).detect_many(plain))
    assert not any(found.marked for found in Watermark(KEY[::-1], tokenizer).detect_many(marked))


def test_a_pair_just_said_is_not_favoured_again(watermark, tokenizer):
    scores = torch.zeros(1, len(tokenizer))
    green = watermark(torch.tensor([[500]]), scores)[0].nonzero().flatten().tolist()
    assert len(green) == len(tokenizer) // 4
    assert watermark(torch.tensor([[500, green[-1], 500]]), scores)[0].nonzero().flatten().tolist() == green[:-1]


def test_nothing_is_drawn_on_the_models_device(watermark, tokenizer):
    """The meta device has no random generator, so this fails if a list is drawn where the scores are."""
    scores = torch.zeros(1, len(tokenizer) + 64, device="meta")
    assert watermark(torch.tensor([[7]]), scores).device == scores.device


def test_the_lists_never_change(watermark):
    """Or texts that are already marked would not be found."""
    assert [(found.green, found.scored) for found in watermark.detect_many([STORY, PLAIN])] == [(24, 118), (17, 69)]


def test_an_added_token_or_a_new_line_after_the_key_changes_nothing(watermark, tokenizer):
    padded = copy.deepcopy(tokenizer)
    padded.add_special_tokens({"pad_token": "<padding>"})
    assert Watermark(KEY + "\r\n", padded).detect(ESSAY) == watermark.detect(ESSAY)
    assert Watermark(KEY.encode(), padded).detect(ESSAY + "<padding>").green == watermark.detect(ESSAY).green


def test_the_p_value_is_the_exact_tail(watermark):
    for found in watermark.detect_many([STORY, PLAIN, "Two words"]):
        ways = sum(math.comb(found.scored, k) * 3 ** (found.scored - k) for k in range(found.green, found.scored + 1))
        assert found.p_value == pytest.approx(ways / 4**found.scored)


def test_a_green_phrase_repeated_is_no_mark(watermark, tokenizer):
    words = [" " + word for word in STORY.split() if len(tokenizer.encode(" " + word)) == 1]
    phrase = next(one + other for one in words for other in words if watermark.detect(one + other + one).green == 2)
    assert not watermark.detect(phrase * 200).marked


@pytest.mark.parametrize("text", ["", " ", "Yes"])
def test_a_text_with_nothing_to_score(watermark, text):
    assert watermark.detect(text) == Detection(marked=False, z_score=0, p_value=1, scored=0, green=0)


def test_a_lone_surrogate_is_read(watermark):
    assert watermark.detect("broken \ud83d text").scored


def test_threads_agree(watermark):
    texts = [STORY, ESSAY, PLAIN, ARTICLE]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(watermark.detect, texts)) == watermark.detect_many(texts)


@pytest.mark.parametrize("key", [15485863, "15485863", b"15485863"])
def test_the_public_key_is_refused(tokenizer, key):
    with pytest.raises(InputError, match="public default"):
        Watermark(key, tokenizer)


def test_bad_input_is_named_and_the_key_is_never_shown(watermark, tokenizer):
    for call, cause in [
        (lambda: Watermark(KEY[:15], tokenizer), "at least 16"),
        (lambda: Watermark(None, tokenizer), "at least 16"),
        (lambda: Watermark(tokenizer, KEY), "tokenizer"),
        (lambda: Watermark(KEY, tokenizer, bias=KEY), "bias"),
        (lambda: Watermark(KEY, tokenizer, bias=math.inf), "bias"),
        (lambda: Watermark(KEY, tokenizer, threshold=4.0), "p-value"),
        (lambda: watermark.detect([1, 2]), "string"),
        (lambda: watermark.detect_many("text"), "list of texts"),
        (lambda: watermark(torch.tensor([[1]]), torch.zeros(1, 100)), "not this model's"),
    ]:
        with pytest.raises(InputError, match=cause) as error:
            call()
        assert KEY[:15] not in str(error.value)
    assert KEY not in repr([watermark, vars(watermark), vars(watermark._lists)])
