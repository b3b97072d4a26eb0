"""Trains the network of `learn.segmenter` in PyTorch on two threads, and prints its crops a second."""

import time

import torch
from torch import nn
from torch.nn import functional


def block(inputs: int, outputs: int) -> nn.Module:
    first, second = (nn.Conv2d(count, outputs, 3, padding=1) for count in (inputs, outputs))
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU())


torch.set_num_threads(2)
down = nn.ModuleList(block(*channels) for channels in [(3, 8), (8, 16), (16, 32), (32, 48), (48, 64)])
up = nn.ModuleList(block(*channels) for channels in [(112, 48), (80, 32), (48, 16), (24, 8)])
head = nn.Conv2d(8, 1, 1)
adam = torch.optim.AdamW(nn.ModuleList([down, up, head]).parameters())
crops = torch.randn(8, 3, 128, 128)
masks = (torch.rand(8, 1, 128, 128) < 0.05).float()
# The first ten steps warm up, and the other hundred are timed.
for step in range(110):
    if step == 10:
        started = time.perf_counter()
    x = crops
    skips = []
    for level, layer in enumerate(down):
        x = layer(functional.max_pool2d(x, 2) if level else x)
        skips.append(x)
    for layer, skip in zip(up, reversed(skips[:-1]), strict=True):
        x = layer(torch.cat([functional.interpolate(x, scale_factor=2), skip], 1))
    logits = head(x)
    overlap = (2 * (logits.sigmoid() * masks).sum() + 1) / (logits.sigmoid().sum() + masks.sum() + 1)
    adam.zero_grad()
    (functional.binary_cross_entropy_with_logits(logits, masks) + 1 - overlap).backward()
    adam.step()
print(800 / (time.perf_counter() - started))
