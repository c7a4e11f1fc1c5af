"""Writes vectors.npz with the publishers' own code. It needs PyTorch, transformers and timm.

python tests/vision/golden/make.py
"""

import tomllib
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer

HERE = Path(__file__).parent
DESCRIPTIONS = HERE.parents[2] / "vision/freshlane_vision/encoders/descriptions"
SENTENCES = ["a photo of banana.", "gul lök", "very " * 80 + "long"]


def source(name):
    description = tomllib.loads((DESCRIPTIONS / f"{name}.toml").read_text())
    return description["repository"], description["revision"]


@torch.inference_mode()
def main():
    pixels = (
        torch.from_numpy(np.array(Image.open(HERE / "picture.png"))).permute(2, 0, 1)[None] / 127.5
        - 1
    )
    repository, revision = source("siglip2-base")
    siglip = AutoModel.from_pretrained(repository, revision=revision).eval()
    tokenizer = AutoTokenizer.from_pretrained(repository, revision=revision)
    ids = tokenizer(
        SENTENCES, padding="max_length", max_length=64, truncation=True, return_tensors="pt"
    )
    repository, revision = source("vit-small")
    vit = timm.create_model(
        f"hf-hub:{repository}@{revision}", pretrained=True, num_classes=0
    ).eval()
    np.savez(
        HERE / "vectors.npz",
        sentences=SENTENCES,
        text=siglip.text_model(input_ids=ids.input_ids).pooler_output,
        **{
            "siglip2-base": siglip.vision_model(pixels).pooler_output[0],
            "vit-small": vit(pixels)[0],
        },
    )


if __name__ == "__main__":
    main()
