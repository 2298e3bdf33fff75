"""The four networks of the classifier paper, over its vector of statistics. See docs/classifiers.md."""
