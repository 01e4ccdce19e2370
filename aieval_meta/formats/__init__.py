"""A reader and a writer for each format. Formats meet only in the model."""
