"""A pure function for each output format."""
