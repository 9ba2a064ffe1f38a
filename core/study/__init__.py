"""A study, which is a query over the stored results of the pipeline."""
