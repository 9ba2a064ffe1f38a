"""Model folders: their cards, how they are written and packed, and where they are kept."""
