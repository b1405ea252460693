"""Loads weights, and runs them in PyTorch or on ONNX Runtime, behind one interface."""
