"""The multi-level BERT of Zhang, Zhu and Yu (JMIR Medical Informatics, 2020)."""
