"""A kind that modelrace lacks, with two graphs and its own data, metric and answer."""
