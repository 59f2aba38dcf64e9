"""Building a model from a target: the Hub, timm, torchvision, a built-in or a user's file."""
