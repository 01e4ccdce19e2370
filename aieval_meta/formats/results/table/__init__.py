"""Results as tables: Testing Center's download, and this product's own."""
