"""Word lists, synonyms and code lists, and the matching of text to them."""
