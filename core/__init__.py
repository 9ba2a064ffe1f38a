"""Everything that keeps state or computes. No Qt."""
