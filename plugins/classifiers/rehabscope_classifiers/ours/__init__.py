"""Our own classifier: a linear model over how the body is posed and how it moves."""
