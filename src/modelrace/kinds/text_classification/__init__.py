"""Text classification, and any other model that is given tokenised text."""
