"""Coverage, a module for each format."""
