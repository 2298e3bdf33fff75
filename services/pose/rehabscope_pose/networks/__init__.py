"""MediaPipe's four networks, converted once, cached and run on ONNX Runtime."""
