"""Task kinds, one folder each. docs/extending.md says what a kind answers."""
