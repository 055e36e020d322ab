"""Updates a large tensor in place, so that a replay without a restore would change the sum."""

import torch

values = torch.zeros(1 << 26, device="cuda")
weights = torch.ones(1024, 1024, device="cuda", requires_grad=True)
for _ in range(20):
    values.add_(1)
    (weights @ weights).mean().backward()
print(values.mean().item(), weights.grad.sum().item())
