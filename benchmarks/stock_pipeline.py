"""The baseline for speed: a plain pipeline of PyTorch and transformers, in its own environment.

Given a photo's path on standard input, it prints the seconds from bytes to answer, then the vector.
"""

import io
import sys
import time
from pathlib import Path

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

ITEMS, PROTOTYPES = 350, 30
REPOSITORIES = {"fusion": "google/siglip2-base-patch16-224", "light": "facebook/dinov2-small"}


@torch.inference_mode()
def main(peer_of: str) -> None:
    processor = AutoImageProcessor.from_pretrained(REPOSITORIES[peer_of])
    model = AutoModel.from_pretrained(REPOSITORIES[peer_of]).eval()
    encoder = getattr(model, "vision_model", model)
    # A linear head for SigLIP 2 and nearest neighbour for DINOv2. Only their size matters here.
    table = torch.randn(
        ITEMS * (1 if peer_of == "fusion" else PROTOTYPES), encoder.config.hidden_size
    )
    for line in sys.stdin:
        photo = Path(line.strip()).read_bytes()
        started = time.perf_counter()
        pixels = processor(images=Image.open(io.BytesIO(photo)).convert("RGB"), return_tensors="pt")
        vector = torch.nn.functional.normalize(encoder(**pixels).pooler_output)[0]
        (table @ vector).topk(4).indices.tolist()
        print(time.perf_counter() - started, *vector.tolist(), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
