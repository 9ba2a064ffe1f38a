"""The heads that give a BERT's spans their attributes and relations."""
