"""The findings of `validate`, a module for each format."""
