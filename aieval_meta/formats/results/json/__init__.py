"""Results as JSON: from the API, from sf, and as `run` saves them."""
