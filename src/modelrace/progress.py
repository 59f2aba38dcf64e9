"""What a run is doing now. The command line prints these lines, and the run's log keeps them."""

import logging

progress = logging.getLogger("modelrace.progress")
progress.setLevel(logging.INFO)
