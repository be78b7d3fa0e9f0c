"""Which tokenizers there are, and getting them loaded."""
