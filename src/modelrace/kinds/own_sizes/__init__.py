"""What the kinds share that take one image, recording or text at its own size."""
