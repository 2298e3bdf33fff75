"""The abnormality paper's two detectors, correlation and autoencoder. See docs/abnormality-paper.md."""
