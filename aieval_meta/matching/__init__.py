"""Which suite, case or check in one file is which in another. No other package decides that."""
