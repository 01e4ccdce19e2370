"""From results to verdicts, the gate, and the comparison of runs."""
