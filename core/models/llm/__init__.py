"""The adapter-tuned LLM. docs/models.md describes the method."""
