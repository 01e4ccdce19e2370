"""From suites on disk, through an org, to a gate."""
