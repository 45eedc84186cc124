"""The pass of a model in Llama's layout, in under half the operations that transformers takes.

A prefill of 100 tokens is bound as much by the number of operations as by their arithmetic, on a CPU and on a GPU.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, pad, rms_norm, scaled_dot_product_attention, silu

from guardrail.probe.linear import Linear, can_pack, compiled_size, once
from guardrail.probe.network import Output, Past, pick
from guardrail.probe.tokens import shared_start

_FAMILIES = ("llama", "mistral", "qwen2")
_FIXED_ROTATIONS = ("default", "linear", "llama3", "yarn")  # the others change with the length of the row
_MAPS = ("_proj", "embed_tokens", "lm_head")
_USUAL_TOKENS, _USUAL_LOGITS = 100, 24


def has_llama_layout(model: Any) -> bool:
    config = model.config
    return (
        config.model_type in _FAMILIES
        and config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] in _FIXED_ROTATIONS
        and getattr(config, "sliding_window", None) is None
        # Quantised layers and PEFT's adapters compute something other than their `weight` says.
        and all(type(part) in (nn.Linear, nn.Embedding) for name, part in model.named_modules() if name.endswith(_MAPS))
        and len({weights.device for weights in model.parameters()}) == 1
    )


class Llama:
    """With `take`, the model may be left without its weights."""

    def __init__(self, model: Any, *, take: bool) -> None:
        base = model.base_model
        table = base.embed_tokens.weight.data
        self._packed = take and can_pack(table)
        # Any view of the weights' file would keep all of it in memory, beside the packed copy.
        self._embeddings = once(torch.clone, table) if self._packed else table
        self._rotary = base.rotary_emb
        self._output = None if base is model else Linear(model.lm_head, packed=self._packed)
        self._layers = [_Layer(layer, number, self._packed) for number, layer in enumerate(base.layers, 1)]
        self._norm = _Norm(base.norm)
        for linear in self._layers[0].linears:
            linear.compile(_USUAL_TOKENS)
        if self._output:
            self._output.compile(_USUAL_LOGITS)

    def __call__(self, tokens: Tensor, wanted: Sequence[slice], layers: Sequence[int], past: Past | None) -> Output:
        # A past holds no inner layer's states, and a pass needs at least one token.
        start = shared_start(past.tokens, tokens[0, :-1].tolist()) if past and not layers else 0
        states = self._states(tokens[:, start:], start, layers, past)
        last = states[len(self._layers)]
        if past:
            last = torch.cat([past.states[:, :start], last], 1) if start else last
            past.tokens, past.states = tokens[0].tolist(), last
        return Output(self._logits(pick(last, wanted)) if wanted else None, {layer: states[layer] for layer in layers})

    def _states(self, tokens: Tensor, start: int, layers: Sequence[int], past: Past | None) -> dict[int, Tensor]:
        """After each of `layers` and after the last, for tokens that stand from `start` on."""
        states = self._padded(embedding(tokens.flatten().to(self._embeddings.device), self._embeddings))
        places = _Places(self._rotary, states, tokens.shape, start)
        found = {}
        for layer in self._layers:
            states = layer(states, places, past)
            if layer.number in layers:
                found[layer.number] = states
        found[len(self._layers)] = self._norm(states)
        return {number: each[: tokens.numel()].view(*tokens.shape, -1) for number, each in found.items()}

    def _logits(self, states: Tensor) -> Tensor:
        if self._output is None:
            raise TypeError("it was loaded without its output layer")
        return self._output(self._padded(states))[: len(states)]

    def _padded(self, states: Tensor) -> Tensor:
        return pad(states, (0, 0, 0, compiled_size(len(states)) - len(states))) if self._packed else states


class _Places:
    """What every layer needs to know of where the tokens stand."""

    def __init__(self, rotary: nn.Module, like: Tensor, shape: torch.Size, start: int) -> None:
        self.shape, self.count, self.start = shape, shape.numel(), start
        every = torch.arange(start + shape[1], device=like.device)
        self.visible = every[start:, None] >= every if start else None
        cos, sin = rotary(like, every[None, start:])
        first, second = sin[:, :, None].chunk(2, -1)
        self._cos, self._sin = cos[:, :, None], torch.cat([-first, second], -1)

    def rotate(self, heads: Tensor) -> Tensor:
        return heads.mul(self._cos).addcmul_(heads.roll(heads.shape[-1] // 2, -1), self._sin)


class _Norm:
    def __init__(self, norm: Any) -> None:
        self._weight, self._epsilon = norm.weight.data.clone(), norm.variance_epsilon

    def __call__(self, states: Tensor) -> Tensor:
        return rms_norm(states, self._weight.shape, self._weight, self._epsilon)


class _Layer:
    def __init__(self, layer: Any, number: int, packed: bool) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        self.number = number
        self._norms = _Norm(layer.input_layernorm), _Norm(layer.post_attention_layernorm)
        self._head_width = attention.head_dim
        self._queries, self._keys = attention.config.num_attention_heads, attention.config.num_key_value_heads
        self.linears = (
            Linear(attention.q_proj, attention.k_proj, attention.v_proj, packed=packed),
            Linear(attention.o_proj, packed=packed),
            Linear(mlp.gate_proj, mlp.up_proj, packed=packed),
            Linear(mlp.down_proj, packed=packed),
        )

    def __call__(self, states: Tensor, places: _Places, past: Past | None) -> Tensor:
        """States are flat: the tokens of each row in turn, then any padding."""
        to_heads, from_heads, widen, narrow = self.linears
        states = from_heads(self._attend(to_heads(self._norms[0](states)), places, past)).add_(states)
        gate, up = widen(self._norms[1](states)).chunk(2, -1)
        return narrow(silu(gate).mul_(up)).add_(states)

    def _attend(self, joined: Tensor, places: _Places, past: Past | None) -> Tensor:
        heads = joined[: places.count].view(*places.shape, -1, self._head_width)
        turned = places.rotate(heads[:, :, : -self._keys]).transpose(1, 2)
        queries, keys = turned[:, : self._queries], turned[:, self._queries :]
        values = heads[:, :, -self._keys :].transpose(1, 2)
        if past:
            if places.start:
                keys = torch.cat([past.keys[self.number][:, :, : places.start], keys], 2)
                values = torch.cat([past.values[self.number][:, :, : places.start], values], 2)
            past.keys[self.number], past.values[self.number] = keys, values
        mixed = scaled_dot_product_attention(
            queries, keys, values, places.visible, is_causal=places.visible is None, enable_gqa=True
        )
        mixed = mixed.transpose(1, 2).reshape(places.count, -1)
        return pad(mixed, (0, 0, 0, len(joined) - places.count)) if len(joined) > places.count else mixed
