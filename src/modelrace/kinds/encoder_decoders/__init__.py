"""What speech recognition and translation share: a source in, and greedy tokens out."""
