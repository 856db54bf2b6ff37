"""Runs the models suite's jobs with transformers on CUDA, for pytorch.ts."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import Any

import torch
from torch.nn import functional
from transformers import BertModel, LlamaForCausalLM, logging

Output = dict[str, torch.Tensor | list[int]]


@cache
def load(kind: Any, folder: str, dtype: str, attention: str, device: str, **options: bool) -> Any:
    model = kind.from_pretrained(
        folder, dtype=getattr(torch, dtype), attn_implementation=attention, local_files_only=True, **options
    )
    return model.to(device).eval()


class Bench:
    """Holds a job for each way, by name. Each public method is a request."""

    def start(self, rehearsal: bool) -> None:
        if not (torch.cuda.is_available() or rehearsal):
            raise RuntimeError("PyTorch finds no CUDA device.")
        self.device = "cpu" if rehearsal else "cuda"
        self.jobs: dict[str, Callable[[], Output]] = {}
        self.outputs: dict[str, Output] = {}
        # TF32 keeps ten bits of each operand, so it is not the same work.
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        # cuDNN's attention builds a plan for each length of the cache; flash attention needs none.
        torch.backends.cuda.enable_cudnn_sdp(False)
        logging.disable_progress_bar()
        self.modes = ExitStack()
        self.modes.enter_context(torch.inference_mode())

    def embed(self, name: str, folder: str, dtype: str, attention: str, ids: list[list[int]]) -> None:
        model = load(BertModel, folder, dtype, attention, self.device, add_pooling_layer=False)
        on_host = torch.tensor(ids)

        def job() -> Output:
            states = model(input_ids=on_host.to(self.device)).last_hidden_state
            return {"values": functional.normalize(states.mean(1)).cpu()}

        self.jobs[name] = job

    def decode(self, name: str, folder: str, dtype: str, attention: str, ids: list[int], steps: int) -> None:
        model = load(LlamaForCausalLM, folder, dtype, attention, self.device)
        prompt = torch.tensor([ids], device=self.device)
        past = model(input_ids=prompt[:, :-1], use_cache=True, logits_to_keep=1).past_key_values

        def job() -> Output:
            token, tokens, logits = prompt[:, -1:], [], []
            for _ in range(steps):
                logits.append(model(input_ids=token, past_key_values=past, use_cache=True).logits)
                token = logits[-1].argmax(-1)
                tokens.append(token.item())
            past.crop(-steps)
            return {"values": tokens, "logits": logits[0]}

        self.jobs[name] = job

    def run(self, name: str, count: int) -> float:
        """Returns milliseconds. Every job ends by reading its result, which waits for the GPU."""
        job = self.jobs[name]
        start = time.perf_counter()
        for _ in range(count):
            self.outputs[name] = job()
        return (time.perf_counter() - start) * 1000

    def output(self, name: str) -> dict[str, Any]:
        return {
            key: value if isinstance(value, list) else value.float().flatten().tolist()
            for key, value in self.outputs[name].items()
        }
