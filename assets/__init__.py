"""Data that ships with the program: schemas, word lists, translations and sample notes."""

from pathlib import Path

ASSETS = Path(__file__).parent
