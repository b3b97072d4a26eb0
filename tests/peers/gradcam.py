"""Writes tests/data/gradcam.safetensors: a small network, a picture, and the Grad-CAM that PyTorch gives."""

from pathlib import Path

import torch
from safetensors.numpy import save_file
from torch import nn

torch.manual_seed(2)
layers = [nn.Conv2d(inputs, outputs, 3, padding=1) for inputs, outputs in [(3, 8), (8, 8), (8, 16)]]
body = nn.Sequential(layers[0], nn.ReLU(), nn.MaxPool2d(2), layers[1], nn.ReLU(), layers[2], nn.ReLU())
head = nn.Linear(16, 3)
picture = 3 * torch.randn(1, 3, 20, 20)

maps = body(picture)
logits = head(maps.mean((2, 3)))
(slopes,) = torch.autograd.grad(logits[0, 1], maps)
parts = [part for layer in layers for part in (layer.weight, layer.bias)] + [head.weight.T, head.bias]
tensors = {
    "weights": torch.cat([part.flatten() for part in parts]),
    "picture": picture.permute(0, 2, 3, 1),
    "probabilities": logits.softmax(1),
    "map": (slopes.mean((2, 3), keepdim=True) * maps).sum(1).relu(),
}
path = Path(__file__).parents[1] / "data/gradcam.safetensors"
save_file({name: tensor.detach().contiguous().numpy() for name, tensor in tensors.items()}, path)
print(float((tensors["map"] > 0).float().mean()), "of the map is above zero")
