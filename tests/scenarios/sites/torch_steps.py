"""Runs 12 steps on the CPU in the way that its argument names, and prints what came of them."""

import sys

import torch

way = sys.argv[1]
torch.manual_seed(0)
shared = torch.nn.PReLU()
layers = [torch.nn.Linear(4, 4) for _ in range(6)]
model = torch.nn.Sequential(*layers)
optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
graphs = []
if way == "compiled":
    model = torch.compile(
        model, fullgraph=True, backend=lambda graph, _: graphs.append(graph) or graph.forward
    )
values = torch.ones(4)

if way == "evaluate-first":
    with torch.no_grad():
        for _ in range(10):
            model(values)

for step in range(12):
    if way == "no-outer-module":
        with torch.no_grad():
            for layer in layers:
                values = layer(shared(values))
    elif way == "sliced":
        model[3:](model[:3](values) if step else model(values))
    else:
        for _ in range(5 if way == "accumulate" else 1):
            torch.nn.MSELoss()(model(values), values).backward()
        optimiser.step()
        optimiser.zero_grad()
    values.cumsum(0)  # Once in each step.

print(values.tolist(), layers[0].bias.tolist(), len(graphs))
