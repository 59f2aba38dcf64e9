"""Image classification, and any other model that is given images."""
