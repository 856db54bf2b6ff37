"""Writes expected.json: the ids that transformers gives in float32, for the tests to hold SmolLM2 to.

Run it with PyTorch and transformers installed, and then `npm run format`.
"""

import json
from pathlib import Path
from typing import TypedDict

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENS = 32
CHATS = [
    [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "What is gravity?"}],
    [{"role": "user", "content": "Write a Python function that returns the n-th Fibonacci number."}],
    [
        {"role": "user", "content": "Bonjour ! Où est le café ? ☕"},
        {
            "role": "assistant",
            "content": "It is by the old lock, 250 m down the towpath. The canal there was dug in 1794 to carry "
            "coal from the hills to the harbour, and it has 17 locks, two tunnels and an aqueduct. The boats "
            "that use it today are mostly hired by families on holiday.",
        },
        {"role": "user", "content": "List five things to pack for a week on a boat, and explain each."},
    ],
]


class Case(TypedDict):
    messages: list[dict[str, str]]
    prompt: list[int]
    reply: list[int]


def continue_greedily(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, messages: list[dict[str, str]]
) -> Case:
    inputs = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
    )
    prompt: list[int] = inputs["input_ids"][0].tolist()
    reply: list[int] = model.generate(**inputs, do_sample=False, max_new_tokens=TOKENS)[
        0, len(prompt) :
    ].tolist()
    if len(reply) < TOKENS:
        raise ValueError(f"The reply to {messages[-1]} ends after {len(reply)} tokens. Ask for a longer one.")
    return {"messages": messages, "prompt": prompt, "reply": reply}


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    cases = [continue_greedily(model, tokenizer, messages) for messages in CHATS]
    Path(__file__).with_name("expected.json").write_text(
        json.dumps(cases, ensure_ascii=False), encoding="utf-8"
    )


if __name__ == "__main__":
    main()
