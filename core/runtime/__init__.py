"""What all long work needs: progress, child processes, safe file writing and scratch space."""
