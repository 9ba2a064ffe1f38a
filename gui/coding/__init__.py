"""The Coding page, and the chooser of codes that annotators also use."""
