"""The interval of a score's difference from eager's, for a metric that is no mean over samples."""

import warnings

import numpy as np

from modelrace.kinds.metrics import Metric

_RESAMPLES = 1000


def paired_interval(own: Metric, eager: Metric, samples: int) -> tuple[float, float] | None:
    """95%, by percentiles. Each resample scores both on the same samples."""
    from scipy.stats import bootstrap

    if samples < 2:
        return None
    with warnings.catch_warnings(action="ignore"):  # a resample may be too uniform for its metric
        changes = bootstrap(
            (np.arange(samples),),
            lambda chosen: own.value_on(chosen) - eager.value_on(chosen),
            n_resamples=_RESAMPLES,
            batch=1,
            vectorized=False,
            method="percentile",
            random_state=np.random.default_rng(0),
        ).bootstrap_distribution
    if not (changes := changes[np.isfinite(changes)]).size:
        return None
    low, high = np.percentile(changes, [2.5, 97.5])
    return float(low), float(high)
