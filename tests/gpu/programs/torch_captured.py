"""Replays two layers and their backward pass as a CUDA graph, or with `eager` runs them plainly."""

import sys

import torch
from torch.cuda import nvtx

layers = [torch.nn.Linear(2048, 2048, bias=False) for _ in range(2)]
model = torch.nn.Sequential(*layers).cuda()
values = torch.ones(4096, 2048, device="cuda")


def step():
    with nvtx.range("forward"):
        loss = model(values).sum()
    with nvtx.range("backward"):
        loss.backward()


side = torch.cuda.Stream()
with torch.cuda.stream(side):
    step()
torch.cuda.synchronize()
if sys.argv[1:] != ["eager"]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        step()
    step = graph.replay
for _ in range(20):
    step()
    torch.cuda.synchronize()
