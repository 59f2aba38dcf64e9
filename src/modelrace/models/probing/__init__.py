"""Edge cases for a model, and how far its answers to them are arbitrary."""
