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
REPOSITORIES = {
    "fusion": "google/siglip2-base-patch16-224",
    "large": "google/siglip2-large-patch16-256",
    "openvino": "google/siglip2-base-patch16-224",
    "light": "facebook/dinov2-small",
}


def in_openvino(encoder, side: int):
    """Return a function that runs the encoder as OpenVINO converts it, with default settings."""
    import openvino

    exported = torch.export.export(encoder, (torch.zeros(1, 3, side, side),))
    compiled = openvino.compile_model(openvino.convert_model(exported), "CPU")
    return lambda pixels: torch.from_numpy(compiled(pixels.numpy())[1])


@torch.no_grad()
def main(peer_of: str) -> None:
    processor = AutoImageProcessor.from_pretrained(REPOSITORIES[peer_of])
    model = AutoModel.from_pretrained(REPOSITORIES[peer_of]).eval()
    encoder = getattr(model, "vision_model", model)
    # A linear head for SigLIP 2 and nearest neighbour for DINOv2. Only their size matters here.
    table = torch.randn(
        ITEMS * (PROTOTYPES if peer_of == "light" else 1), encoder.config.hidden_size
    )

    def embed(pixels):
        return encoder(pixels).pooler_output

    if peer_of == "openvino":
        embed = in_openvino(encoder, encoder.config.image_size)
    for line in sys.stdin:
        photo = Path(line.strip()).read_bytes()
        started = time.perf_counter()
        pixels = processor(images=Image.open(io.BytesIO(photo)).convert("RGB"), return_tensors="pt")
        vector = torch.nn.functional.normalize(embed(pixels.pixel_values))[0]
        (table @ vector).topk(4).indices.tolist()
        print(time.perf_counter() - started, *vector.tolist(), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
