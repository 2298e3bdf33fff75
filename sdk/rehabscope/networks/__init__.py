"""What plugins with a neural network share.

`descent` and `export` import torch, so only a trainer may import them. The other modules serve.
"""
