"""Live recordings: provisional answers frame by frame, then the batch pipeline's assessment."""
