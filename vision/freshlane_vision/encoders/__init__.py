"""Pretrained networks, described as data and run on ONNX Runtime."""
