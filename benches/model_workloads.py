"""Pretrained models from Hugging Face, in the form of workloads.py. Text models take embeddings."""

import copy
import os
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# transformers would take kernels.py for its optional package of that name.
sys.modules["kernels"] = None  # type: ignore[assignment]
os.environ["USE_HUB_KERNELS"] = "0"
import transformers  # noqa: E402


class Pretrained(torch.nn.Module):
    """The first output of `model`, whose one input is the argument `keyword`."""

    def __init__(self, model: Any, keyword: str, **settings: bool) -> None:
        super().__init__()
        self.model, self.keyword, self.settings = model.eval(), keyword, settings
        # torch-mlir exports only the buffers that are saved.
        for part in model.modules():
            part._non_persistent_buffers_set.clear()

    def forward(self, x: Tensor) -> Tensor:
        model = copy.deepcopy(self.model).double() if x.dtype == torch.float64 else self.model
        return model(**{self.keyword: x}, **self.settings)[0]


encoder = transformers.AutoModel.from_pretrained
gpt2 = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2", attn_implementation="eager")

WORKLOADS: dict[str, tuple[str, Callable[..., Tensor], list[tuple[int, ...]], int | None]] = {
    name: ("model", model, [shape], None)
    for name, model, shape in [
        ("minilm", Pretrained(encoder("sentence-transformers/all-MiniLM-L6-v2"), "inputs_embeds"), (4, 64, 384)),
        ("gpt2", Pretrained(gpt2, "inputs_embeds", use_cache=False), (1, 128, 768)),
        ("resnet50", Pretrained(encoder("microsoft/resnet-50"), "pixel_values"), (1, 3, 224, 224)),
        ("dinov2", Pretrained(encoder("facebook/dinov2-small"), "pixel_values"), (1, 3, 224, 224)),
        ("whisper_encoder", Pretrained(encoder("openai/whisper-tiny").encoder, "input_features"), (1, 80, 3000)),
        ("wav2vec2", Pretrained(encoder("facebook/wav2vec2-base-960h"), "input_values"), (1, 32000)),
    ]
}
