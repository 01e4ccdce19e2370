"""A trend over runs, a module for each format."""
