"""The findings of `validate`, in each format."""
