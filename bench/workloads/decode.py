"""One token of a language model, eagerly or, with the word "graph", as a CUDA graph."""

import sys

import torch
from transformers import LlamaConfig, LlamaForCausalLM

from turns import take_turns


def main() -> None:
    torch.set_grad_enabled(False)
    as_graph = sys.argv.pop(1) == "graph"
    torch.set_num_threads(1)
    config = LlamaConfig(hidden_size=1024, intermediate_size=4096, num_hidden_layers=12)
    with torch.device("cuda"):
        model = LlamaForCausalLM(config).bfloat16().eval()
        token = torch.ones(1, 1, dtype=torch.long)
        mask = torch.ones(1, 1, 1, 1, dtype=torch.bool)

    def forward() -> None:
        token.copy_(model(token, attention_mask=mask, use_cache=False).logits.argmax(-1))

    forward()
    graph = torch.cuda.CUDAGraph()
    if as_graph:
        with torch.cuda.graph(graph):
            forward()

    def step() -> None:
        (graph.replay if as_graph else forward)()
        token.item()

    take_turns(step, steps_per_turn=20 if as_graph else 4)


if __name__ == "__main__":
    main()
