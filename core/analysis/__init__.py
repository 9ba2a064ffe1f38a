"""Where predictions and annotators differ from the gold, as tables whose numbers open cases."""
