#!/usr/bin/env python3
"""Times single layers, forward and backward, with the channels first and last.

`layout-conversion` takes its figures from this. It needs a GPU and PyTorch. Under cuprof, each
case is a range, so that `summary --range` and `query` show which kernels it ran.
"""

import itertools
from collections.abc import Callable

import torch
from torch import nn

# Images, channels and the length of a side.
SIZES = [
    (128, 64, 112),
    (32, 32, 224),
    (64, 128, 56),
    (64, 256, 28),
    (64, 512, 14),
    (64, 2048, 7),
    (8, 256, 64),
    (8, 21, 64),
    (4, 64, 256),
    (256, 96, 16),
    (64, 192, 56),
    (64, 480, 14),
]


def depthwise(width: int) -> Callable[[int], nn.Module]:
    return lambda c: nn.Conv2d(c, c, width, padding=width // 2, groups=c, bias=False)


def grouped(width: int) -> Callable[[int], nn.Module]:
    """Its groups have so many channels, or it is one group where they would not come out even."""
    return lambda c: nn.Conv2d(
        c, c, 3, padding=1, groups=1 if c % width else c // width, bias=False
    )


LAYERS: dict[str, Callable[[int], nn.Module]] = {
    "batch norm": nn.BatchNorm2d,
    "group norm": lambda channels: nn.GroupNorm(1 if channels % 8 else 8, channels),
    "max pool 2": lambda _: nn.MaxPool2d(2),
    "max pool 3": lambda _: nn.MaxPool2d(3, 2, 1),
    "average pool": lambda _: nn.AvgPool2d(2),
    "bilinear 2": lambda _: nn.Upsample(scale_factor=2, mode="bilinear"),
    "bilinear 8": lambda _: nn.Upsample(scale_factor=8, mode="bilinear"),
    "nearest 2": lambda _: nn.Upsample(scale_factor=2),
    "depthwise 3": depthwise(3),
    "depthwise 5": depthwise(5),
    "depthwise 7": depthwise(7),
    **{f"groups of {width}": grouped(width) for width in (8, 12, 24, 32, 48)},
}


def time_ms(title: str, layer: nn.Module, images: torch.Tensor) -> float:
    with torch.autocast("cuda", torch.bfloat16, enabled=images.dtype == torch.bfloat16):
        gradient = torch.randn_like(layer(images))
        inputs = [images, *layer.parameters()]
        torch.autograd.grad(layer(images), inputs, gradient)
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(2_000_000)  # The CPU gets ahead, so that only the GPU's time counts.
        with torch.cuda.nvtx.range(title):
            start.record()
            torch.autograd.grad(layer(images), inputs, gradient)
            end.record()
            end.synchronize()
    return float(start.elapsed_time(end))


def main() -> None:
    print(f"{'':44}NCHW ms  NHWC ms")
    types = (torch.float32, torch.bfloat16)
    for name, (count, channels, side), dtype in itertools.product(LAYERS, SIZES, types):
        side = max(1, side // 4) if name == "bilinear 8" else side
        title = f"{name} {count}x{channels}x{side}x{side} {dtype}"
        times_ms = []
        for layout in (torch.contiguous_format, torch.channels_last):
            layer = LAYERS[name](channels).to("cuda", memory_format=layout)
            images = torch.randn(count, channels, side, side, device="cuda", dtype=dtype)
            images = images.contiguous(memory_format=layout).requires_grad_()
            times_ms.append(time_ms(f"{title} {layout}", layer, images))
        print(f"{title:44}{times_ms[0]:7.2f}  {times_ms[1]:7.2f}")


if __name__ == "__main__":
    main()
