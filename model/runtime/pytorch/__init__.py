"""The eager path: for a GPU, for training, and as the measure of the ONNX path."""
