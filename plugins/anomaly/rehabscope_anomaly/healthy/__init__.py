"""The default detector: clinical angles and paths against healthy people, with limits that they rarely pass."""
