"""What a labelled record is: plain values and functions, with no database, Qt or torch."""
