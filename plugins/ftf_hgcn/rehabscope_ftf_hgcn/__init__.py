"""FTF-HGCN: a graph network that scores the quality of an exercise."""
