"""The tuned path for a CPU, on ONNX Runtime. It never imports torch."""
