"""The quick learner: a CRF that fits in seconds, with no GPU and no download."""
