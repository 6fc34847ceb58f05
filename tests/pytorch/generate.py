"""Writes the files beside this one, and the Llama of `examples/`, from PyTorch.

Needs the packages of `benches/requirements.txt`, and `transformers`. All weights are random.
Every function takes and returns `f32`, and `sample` gives its arguments, here and in the Rust tests.
"""

import json
import math
from pathlib import Path

import torch
import torch.nn.functional as F
import transformers
from torch_mlir import fx

HERE = Path(__file__).parent


def sample(position, shape):
    index = torch.arange(math.prod(shape))
    return (((index * index * 7 + index * 3 + position * 11) % 29 - 14) / 4).reshape(shape)


def record(shapes, result):
    values = [None if math.isnan(value) else float(f"{value:.8g}") for value in result.flatten().tolist()]
    return {"inputs": shapes, "shape": list(result.shape), "values": values}


def rotary(x, cos, sin):
    return transformers.models.llama.modeling_llama.apply_rotary_pos_emb(x, x, cos[None], sin[None])[0]


def attention(**options):
    return lambda *operands: F.scaled_dot_product_attention(*operands, **options)


QKV = [[2, 4, 3, 5], [2, 4, 6, 5], [2, 4, 6, 2]]
# The op, its attributes, PyTorch's function, the shapes, and how the last operand is derived.
OPS = [
    ("softmax", "", lambda x: x.softmax(-1), [[2, 3, 7]], None),
    ("log_softmax", "", lambda x: x.log_softmax(-1), [[3, 7]], None),
    ("layer_norm", "", lambda x, w, b: F.layer_norm(x, [7], w, b), [[2, 2, 7], [7], [7]], None),
    ("rms_norm", "eps = 0.5", lambda x, w: F.rms_norm(x, [7], w, 0.5), [[3, 7], [7]], None),
    ("batch_norm", "eps = 4.0", lambda x, *rest: F.batch_norm(x, *rest, eps=4.0), [[2, 3, 2, 2]] + 4 * [[3]], None),
    ("gelu", "", F.gelu, [[29]], None),
    ("gelu_tanh", "", lambda x: F.gelu(x, approximate="tanh"), [[29]], None),
    ("silu", "", F.silu, [[29]], None),
    ("rotary", "", rotary, [[1, 2, 3, 6], [3, 6], [3, 6]], None),
    ("embedding", "", lambda table, ids: F.embedding(ids, table), [[4, 3], [2, 5]], "i64"),
    ("argmax", "", lambda x: x.argmax(-1), [[4, 40]], None),
    ("cross_entropy", "", F.cross_entropy, [[9, 4], [9]], "i64"),
    ("cross_entropy", "ignore_index = 2", lambda *a: F.cross_entropy(*a, ignore_index=2), [[9, 4], [9]], "i64"),
    ("attention", "", attention(), QKV, None),
    ("attention", "", attention(), [[3, 5], [700, 5], [700, 2]], None),
    ("attention", "scale = 30.0", attention(scale=30.0), QKV, None),
    ("attention", "causal = true", attention(is_causal=True), QKV, None),
    ("attention", "", attention(), [*QKV, [2, 1, 1, 6]], None),
    ("attention", "", attention(), [*QKV, [3, 6]], "i1"),
    ("attention", "", attention(), [*QKV, [4, 3, 1]], "i1"),
    ("attention", "", attention(enable_gqa=True), [QKV[0], [2, 2, 6, 5], [2, 2, 6, 2], [3, 6]], None),
]


def op_case(name, attributes, function, shapes, last):
    """Each sample is exact in every float type, so one result in `f64` serves for them all."""
    inputs = [sample(position, shape).double() for position, shape in enumerate(shapes)]
    inputs[-1] = {"i64": inputs[-1].abs().long(), "i1": inputs[-1] > 0, None: inputs[-1]}[last]
    return {"op": name, "attributes": attributes, "last": last, **record(shapes, function(*inputs))}


class Wrapped(torch.nn.Module):
    def __init__(self, function, model=None):
        super().__init__()
        self.function, self.model = function, model

    def forward(self, *inputs):
        return self.function(self.model, *inputs) if self.model else self.function(*inputs)


def export(path, wrapped, inputs, dynamic=None):
    for module in wrapped.eval().modules():
        module._non_persistent_buffers_set.clear()
    path.write_text(
        str(fx.export_and_import(wrapped, *inputs, output_type="linalg-on-tensors", dynamic_shapes=dynamic))
    )
    with torch.no_grad():
        return wrapped(*inputs)


def masked_by_hand(q, k, v, mask):
    return (q @ k.transpose(-1, -2) / 3).masked_fill(mask < 0, -math.inf).softmax(-1) @ v


def models():
    ids = lambda x: (x.abs() * 4).long()  # noqa: E731
    small = {"hidden_size": 6, "num_hidden_layers": 1, "num_attention_heads": 3, "initializer_range": 0.5}
    text = {**small, "vocab_size": 15, "max_position_embeddings": 8}
    gpt2 = transformers.GPT2Config(**text, attn_implementation="eager", bos_token_id=0, eos_token_id=0)
    bert = transformers.BertConfig(**text, intermediate_size=7)
    vit = transformers.ViTConfig(**small, intermediate_size=7, image_size=6, patch_size=3)
    resnet = transformers.ResNetConfig(embedding_size=2, hidden_sizes=[4, 8], depths=[1, 1], num_labels=5)
    yield "gpt2", Wrapped(lambda m, x: m(ids(x), use_cache=False)[0], transformers.GPT2Model(gpt2)), [[2, 5]]
    yield "bert", Wrapped(lambda m, x, seen: m(ids(x), seen > 0)[0], transformers.BertModel(bert)), [[2, 5]] * 2
    yield "vit", Wrapped(lambda m, x: m(x)[0], transformers.ViTModel(vit)), [[1, 3, 6, 6]]
    yield "resnet", Wrapped(lambda m, x: m(x)[0], transformers.ResNetForImageClassification(resnet)), [[2, 3, 21, 17]]
    yield "safe_attention", Wrapped(lambda q, k, v, mask: attention()(q, k, v, mask > 0)), [*QKV, [4, 3, 1]]
    yield "plain_attention", Wrapped(masked_by_hand), [*QKV, [4, 3, 1]]
    yield "softmax", Wrapped(lambda x, w: F.rms_norm(x, [7], w, 0.25).softmax(-1)), [[3, 7], [7]]


def write(name, cases):
    (HERE / name).write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")


def main():
    torch.manual_seed(0)
    write("ops.json", [op_case(*op) for op in OPS])
    cases = []
    for name, wrapped, shapes in models():
        inputs = [sample(position, shape) for position, shape in enumerate(shapes)]
        cases.append({"name": name, **record(shapes, export(HERE / f"{name}.mlir", wrapped, inputs))})
    write("models.json", cases)
    cases, any_size = [], torch.export.Dim.AUTO
    for name, function, shapes, axes in [
        ("dynamic_attention", attention(), [[2, 2, 3, 4], [2, 2, 5, 4], [2, 2, 5, 4]], [0, 2]),
        ("dynamic_products", torch.matmul, [[2, 3, 4], [2, 4, 5]], [0, 1, 2]),
    ]:
        inputs = [sample(position, shape) for position, shape in enumerate(shapes)]
        dynamic = (tuple(dict.fromkeys(axes, any_size) for _ in shapes),)
        result = export(HERE / f"{name}.mlir", Wrapped(function), inputs, dynamic)
        cases.append({"name": name, **record(shapes, result)})
    # The export leaves it to the call whether an operand is broadcast.
    shapes = [[2, 3, 4], [1, 4, 5]]
    cases.append({"name": "dynamic_products", **record(shapes, sample(0, shapes[0]) @ sample(1, shapes[1]))})
    write("dynamic.json", cases)

    sizes = {"hidden_size": 8, "intermediate_size": 12, "num_hidden_layers": 1, "num_attention_heads": 2}
    llama = transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes, vocab_size=16, initializer_range=0.5))
    wrapped = Wrapped(lambda model, ids: model(ids, use_cache=False).logits, llama)
    logits = export(HERE.parents[1] / "examples/llama.mlir", wrapped, [torch.tensor([[1, 5, 9, 2, 6, 13]])])
    print("the example's next tokens:", logits.argmax(-1).tolist())


if __name__ == "__main__":
    main()
