"""Several linear layers that read the same input, as one matrix product."""

import hashlib
from collections.abc import Callable
from weakref import WeakValueDictionary

import torch
from torch import Tensor, nn

_USUAL_TOKENS = 64  # a hint for oneDNN's choice of layout

_made: WeakValueDictionary[object, Tensor] = WeakValueDictionary()


def can_pack(weight: Tensor) -> bool:
    """Whether oneDNN has x86 kernels for this weight."""
    if not (weight.is_cpu and torch.backends.mkldnn.is_available()):  # type: ignore[no-untyped-call]
        return False
    capability = torch.backends.cpu.get_cpu_capability()
    return capability == "AVX512" or (capability == "AVX2" and weight.dtype == torch.float32)


def compiled_size(tokens: int) -> int:
    """What to pad to. oneDNN compiles a kernel for each number of tokens, which takes 1 ms and keeps 300 kB."""
    step = 4 if tokens <= 128 else 32 if tokens <= 512 else 256
    return tokens + -tokens % step


def once(make: Callable[[Tensor], Tensor], weight: Tensor) -> Tensor:
    """`make(weight)`, held once for equal weights: the two judges have their embeddings and first layers in common."""
    key = make, weight.shape, weight.dtype, hashlib.sha256(weight.contiguous().view(torch.uint8).numpy().data).digest()
    return _made.setdefault(key, found if (found := _made.get(key)) is not None else make(weight))


class Linear:
    """Takes over the memory of `parts`, so that no weight is held twice.

    Unpacked, the parts go on working, on views of the joined weight. Packed, they are left empty: the weight is stored
    in the layout that oneDNN would otherwise convert it to for every product.
    """

    def __init__(self, *parts: nn.Linear, packed: bool) -> None:
        weights = [part.weight.data for part in parts]
        joined = torch.cat(weights) if len(parts) > 1 else weights[0]
        self._bias = None if parts[0].bias is None else torch.cat([part.bias.data for part in parts])
        self._weight = once(_pack, joined) if packed else joined
        self._packed = packed
        for part, view in zip(parts, torch.split(joined, [len(weight) for weight in weights]), strict=True):
            if packed:
                del part.weight
            else:
                part.weight.data = view

    def compile(self, most_tokens: int) -> None:
        """Makes the kernels now, so that no early request waits for them."""
        if self._packed:
            for size in {compiled_size(tokens) for tokens in range(1, most_tokens + 1)}:
                self(torch.zeros(size, self._weight.shape[1], dtype=self._weight.dtype))

    def __call__(self, values: Tensor) -> Tensor:
        if not self._packed:
            return nn.functional.linear(values, self._weight, self._bias)
        product: Tensor = torch.ops.mkldnn._linear_pointwise.default(values, self._weight, self._bias, "none", [], "")
        return product


def _pack(weight: Tensor) -> Tensor:
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_TOKENS)
    return packed
