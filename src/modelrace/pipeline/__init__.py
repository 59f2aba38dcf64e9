"""The steps of a run, and the records that they pass. No Prefect."""
