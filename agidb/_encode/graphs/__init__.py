"""Forward passes as ONNX graphs, built from weights. These need the `onnx` package."""
