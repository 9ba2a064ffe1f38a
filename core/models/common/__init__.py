"""What the BERT and the LLM share: devices, and the cutting of notes into pieces."""
