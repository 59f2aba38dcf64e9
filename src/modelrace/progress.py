"""What a run is doing now. The command line prints these lines, and the run's log keeps them."""

import logging

progress = logging.getLogger("modelrace.progress")
progress.setLevel(logging.INFO)

# Apart from the rest, since a log has no use for four of these a second.
bars = logging.getLogger("modelrace.bars")
bars.setLevel(logging.INFO)
bars.propagate = False


def advance(label: str, done: int, total: int | None) -> None:
    """Move a progress bar."""
    bars.info(label, extra={"done": done, "total": total})
