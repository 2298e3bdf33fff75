"""Quality scores on the scale of KIMORE's clinicians."""
