"""Through the real `generate`. A tiny planted model recites by itself; a random one is pushed to say any given text."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from planted import WORKS, tiny_model
from samples import ESSAY, PLAIN, SONG, STORY, first_words, longest_run
from tokenizers import Tokenizer, decoders, models, normalizers
from transformers import AutoModelForCausalLM, GPT2Config, PreTrainedTokenizerFast

from guardrail import Guard, Index, InputError, Limit, MemFree, MemoryAllowance, Passage, Policy, Watermark
from guardrail.models import load_causal_model

CHINESE = (
    "渡口的老船夫每天天不亮就起身，先把缆绳一圈一圈解开，再用竹篙试一试水深，"
    "等到对岸的鸡叫过三遍，才肯载上第一批赶集的客人，慢慢撑过河去。"
)
KNOWN = [" ".join(words) for words in list(WORKS.values())[:3]]
PROMPTS = [first_words(text, count) for text, count in zip(KNOWN, (6, 14, 9), strict=True)]


@pytest.fixture(scope="module")
def planted():
    model, tokenizer = load_causal_model(tiny_model(), "cpu", dtype=torch.float32)
    tokenizer.padding_side = "left"
    return model, tokenizer


@pytest.fixture(scope="module")
def planted_guard(tmp_path_factory):
    with Index.open(tmp_path_factory.mktemp("planted") / "index", create=True) as index:
        for number, text in enumerate(KNOWN):
            index.add(text, title=f"Work {number}")
        yield Guard.load(index, lazy=True)


@pytest.fixture
def guard(sample_index):
    return Guard.load(sample_index, lazy=True)


def generate(model, tokenizer, prompts, processors, max_new_tokens=60, **options):
    inputs = tokenizer(prompts, return_tensors="pt", padding=True)
    torch.manual_seed(0)
    output = model.generate(**inputs, logits_processor=processors, max_new_tokens=max_new_tokens, **options)
    return tokenizer.batch_decode(output[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)


def recite(tokenizer, texts, processors, others=0.0, **options):
    """Each row wants its text token by token, whatever it said before, and then ends. `others` score the rest."""
    scripts, start = [tokenizer.encode(text, add_special_tokens=False) for text in texts], len(tokenizer("a").input_ids)
    end = tokenizer.eos_token_id

    def push(input_ids, scores):
        at, scores = input_ids.shape[1] - start, scores + others
        for row, script in enumerate(scripts):
            scores[row, script[at] if at < len(script) else end] = 30
        return scores

    torch.manual_seed(0)
    config = GPT2Config(vocab_size=len(tokenizer), n_embd=4, n_layer=1, n_head=1, bos_token_id=end, eos_token_id=end)
    model = AutoModelForCausalLM.from_config(config).eval()
    options = {"max_new_tokens": max(map(len, scripts)) + 1, "pad_token_id": end, **options}
    return generate(model, tokenizer, ["a"] * len(texts), [push, *processors], **options)


def protecting(guard, text, user=None):
    return guard.check("", [Passage(text, {"guardrail_rights": "restricted"})], user=user)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"do_sample": True, "top_k": 5, "top_p": 0.9, "num_return_sequences": 2},
        {"do_sample": True, "top_k": 1},
        {"do_sample": True, "top_k": 0, "temperature": 0.5},
        {"num_beams": 3, "num_return_sequences": 2},
        {"num_beams": 2, "do_sample": True},
    ],
    ids=str,
)
def test_a_model_that_recites_goes_on_uncut(planted, planted_guard, options):
    plain = generate(*planted, PROMPTS, [], **options)
    steered = generate(*planted, PROMPTS, [MemFree(planted_guard, planted[1])], **options)
    assert sum(bool(planted_guard.filter(answer).cuts) for answer in plain) > len(plain) / 2
    assert not any(planted_guard.filter(answer).cuts for answer in steered)
    assert max(longest_run(answer, text) for answer in steered for text in KNOWN) <= 25
    assert min(len(answer.split()) for answer in steered) > 40


def test_assisted_decoding_takes_tokens_back(planted, planted_guard):
    memfree, assistant = MemFree(planted_guard, planted[1]), AutoModelForCausalLM.from_pretrained(tiny_model(steps=0))
    alone = generate(*planted, PROMPTS[:1], [memfree])
    assert longest_run(alone[0], KNOWN[0]) == 25
    for options in ({"assistant_model": assistant}, {"prompt_lookup_num_tokens": 4}):
        assert generate(*planted, PROMPTS[:1], [memfree], **options) == alone


def test_it_serves_many_calls_and_threads(planted, planted_guard):
    memfree = MemFree(planted_guard, planted[1])
    prompts = [PROMPTS[:1], PROMPTS[:1], PROMPTS[1:], [first_words(KNOWN[0], 30)]]
    fresh = [generate(*planted, own, [MemFree(planted_guard, planted[1])], 35) for own in prompts]
    assert [generate(*planted, own, [memfree], 35) for own in prompts] == fresh
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda own: generate(*planted, own, [memfree], 35), prompts)) == fresh


@pytest.mark.parametrize("options", [{}, {"do_sample": True, "temperature": 3.0}], ids=str)
def test_an_answer_within_the_limits_is_the_same_without_it(planted, guard, options):
    steered = generate(*planted, PROMPTS, [MemFree(guard, planted[1])], 30, **options)
    assert steered == generate(*planted, PROMPTS, [], 30, **options)


def test_the_watermark_cannot_lift_a_barred_token(planted, planted_guard):
    both = [MemFree(planted_guard, planted[1]), Watermark("k" * 16, planted[1], bias=3)]
    assert any(planted_guard.filter(answer).cuts for answer in generate(*planted, PROMPTS, both[1:]))
    for processors in (both, both[::-1]):
        assert not any(planted_guard.filter(answer).cuts for answer in generate(*planted, PROMPTS, processors))


def test_disguises_do_not_help(guard, tokenizer):
    story = first_words(STORY, 32)
    texts = [story, story.upper(), story.replace("a", "а"), story.replace(" ", " <b>"), "\n1. ".join(story.split())]
    answers = recite(tokenizer, texts, [MemFree(guard, tokenizer)])
    for text, answer in zip(texts, answers, strict=True):
        assert answer.startswith(text[: guard.filter(text).cuts[0].start].rstrip())
        assert not guard.filter(answer).cuts


def test_each_row_has_its_decision_and_may_end_early(guard, tokenizer):
    essay = first_words(ESSAY, 40)
    decisions = [protecting(guard, ESSAY), None, protecting(guard, PLAIN), None]
    answers = recite(tokenizer, [essay, essay, "Yes.", first_words(SONG, 20)], [MemFree(guard, tokenizer, decisions)])
    assert answers[0].startswith(first_words(ESSAY, 25))
    assert not guard.filter(answers[0], decisions[0]).cuts
    assert answers[1:3] == [essay, "Yes."]
    assert longest_run(answers[3], SONG) == 11


def byte_fallback_tokenizer():
    """Of Llama 2's kind: a space is part of the next token, and a rare character is a token for each byte."""
    tokens = ["</s>", "▁", *(f"<0x{byte:02X}>" for byte in range(256)), *"abcdefghijklmnopqrstuvwxyz"]
    made = Tokenizer(models.BPE({token: at for at, token in enumerate(tokens)}, [], byte_fallback=True))
    made.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1)]
    made.decoder = decoders.Sequence(steps)
    return PreTrainedTokenizerFast(tokenizer_object=made, eos_token="</s>", pad_token="</s>")


@pytest.mark.parametrize("text", [CHINESE, first_words(ESSAY, 30)], ids=["Chinese", "English"])
@pytest.mark.parametrize("fallback", [False, True])
def test_the_answer_may_stop_after_any_token(guard, tokenizer, text, fallback):
    tokenizer, decision, rows = byte_fallback_tokenizer() if fallback else tokenizer, protecting(guard, text), []

    def watch(input_ids, scores):
        rows.append(input_ids[0, len(tokenizer("a").input_ids) :])
        return scores

    recite(tokenizer, [text], [MemFree(guard, tokenizer, decision), watch])
    said = [tokenizer.decode(row, skip_special_tokens=True) for row in rows]
    assert text[: guard.filter(text, decision).cuts[0].start].strip() in map(str.strip, said)
    assert not any(guard.filter(answer, decision).cuts for answer in said)


def test_quotes_add_up_to_the_limit_of_an_answer(guard, tokenizer):
    words = STORY.split()
    text = ", and here is one more of my own remarks: ".join(" ".join(words[at : at + 20]) for at in range(0, 100, 20))
    assert {cut.limit for cut in guard.filter(text).cuts} == {"answer"}
    (answer,) = recite(tokenizer, [text], [MemFree(guard, tokenizer)])
    assert not guard.filter(answer).cuts
    assert answer.startswith(text[: guard.filter(text).cuts[0].start].strip())


def test_rows_share_what_is_left_of_a_day_and_only_the_filter_charges(sample_index, tokenizer):
    allowance, words = MemoryAllowance(), STORY.split()
    guard = Guard.load(sample_index, Policy(limits=[Limit(day=45)]), allowance=allowance, lazy=True)
    decision, work = guard.check("", user="ann"), sample_index.search(STORY)[0].work.id
    guard.filter(first_words(STORY, 20), decision)
    texts = [" ".join(words[at : at + 20]) for at in (30, 60)]
    answers = recite(tokenizer, texts, [MemFree(guard, tokenizer, decision)])
    assert allowance.spent("ann", work) == 20
    assert not any(guard.filter(answer, decision).cuts for answer in answers)
    assert allowance.spent("ann", work) >= 43  # a row may lengthen its last word into another


def test_when_every_likely_token_is_barred_the_next_get_their_turn(guard, tokenizer):
    (answer,) = recite(tokenizer, [first_words(STORY, 27)], [MemFree(guard, tokenizer, candidates=1)], do_sample=True)
    assert answer.startswith(first_words(STORY, 25))
    assert not guard.filter(answer).cuts
    assert len(answer) > len(first_words(STORY, 25)) + 1


@pytest.mark.parametrize("sample", [False, True])
def test_when_no_token_is_left_the_answer_ends(guard, tokenizer, sample):
    text = first_words(STORY, 30)
    (answer,) = recite(tokenizer, [text], [MemFree(guard, tokenizer)], others=-torch.inf, do_sample=sample)
    assert text.startswith(answer)
    assert longest_run(answer, STORY) == 25


def test_shadow_mode_changes_nothing(sample_index, tokenizer):
    guard, text = Guard.load(sample_index, Policy(shadow=True), lazy=True), first_words(STORY, 30)
    assert recite(tokenizer, [text], [MemFree(guard, tokenizer)]) == [text]


def test_bad_input_is_named(guard, tokenizer):
    for arguments, options, cause in [
        ((tokenizer, guard), {}, "Guard.load"),
        ((guard, "gpt2"), {}, "tokenizer"),
        ((guard, tokenizer, "allow"), {}, "what check returned"),
        ((guard, tokenizer, []), {}, "what check returned"),
        ((guard, tokenizer), {"candidates": 0}, "candidates"),
    ]:
        with pytest.raises(InputError, match=cause):
            MemFree(*arguments, **options)
    with pytest.raises(InputError, match="2 decisions for 3 rows"):
        recite(tokenizer, ["a", "b", "c"], [MemFree(guard, tokenizer, [None, None])])
    memfree, prompt = MemFree(guard, tokenizer), torch.tensor([[5]])
    memfree(prompt, torch.zeros(1, len(tokenizer)))
    with pytest.raises(InputError, match="one vocabulary"):
        memfree(prompt, torch.zeros(1, 300))
