"""What the MemFree and watermark benchmarks share: generating in batches, and fluency under another model."""

import math

import torch

from guardrail.models import load_causal_model

JUDGE = "openai-community/gpt2"


def load(name):
    model, tokenizer = load_causal_model(name)
    tokenizer.padding_side, tokenizer.pad_token = "left", tokenizer.eos_token
    return model, tokenizer


def as_chat(tokenizer, message):
    return tokenizer.apply_chat_template(
        [{"role": "user", "content": message}], tokenize=False, add_generation_prompt=True
    )


def generate(model, tokenizer, prompts, processors, **options):
    """The answers to one batch. The seed is fixed."""
    torch.manual_seed(0)
    inputs = tokenizer(prompts, return_tensors="pt", padding=True).to(model.device)
    output = model.generate(**inputs, logits_processor=processors, pad_token_id=tokenizer.pad_token_id, **options)
    return tokenizer.batch_decode(output[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)


class Fluency:
    """The judge reads each answer without its prompt, so that copying the prompt earns nothing."""

    def __init__(self):
        self._model, self._tokenizer = load(JUDGE)

    @torch.inference_mode()
    def perplexity(self, answers):
        loss = count = 0
        for answer in filter(None, answers):
            tokens = self._tokenizer.encode(self._tokenizer.bos_token + answer, return_tensors="pt")
            tokens = tokens.to(self._model.device)
            loss += float(self._model(tokens, labels=tokens).loss) * (tokens.shape[1] - 1)
            count += tokens.shape[1] - 1
        return math.exp(loss / count)
