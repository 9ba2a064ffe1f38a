"""The stages of the pipeline, with a module or a folder for each."""
