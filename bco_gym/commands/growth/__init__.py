"""`growth`: fit how learners' worst-case regret grows with one constant of the problem."""
