"""The starter model, which comes with Bingli."""
