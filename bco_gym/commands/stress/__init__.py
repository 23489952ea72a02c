"""`stress`: search for attacks on one learner, and give a verdict."""
