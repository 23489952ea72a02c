"""`harden`: search a learner's options for the lowest worst case, by self-play."""
