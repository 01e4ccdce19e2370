"""Works out the changes that bring the cases of a source into a suite."""
