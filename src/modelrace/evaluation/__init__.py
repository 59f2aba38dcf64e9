"""Running a dataset through a model's kind: scoring, and choosing calibration samples."""
