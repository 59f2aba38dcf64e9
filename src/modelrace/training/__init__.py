"""Training a classifier, in a child process."""
