"""Changes to a suite: moving it to the other type, and naming what a conversion would lose."""
