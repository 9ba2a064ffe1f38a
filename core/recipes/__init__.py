"""How the models in `assets/` are made, from model-written notes alone."""
