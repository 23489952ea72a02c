"""`stress`: attack one learner with the whole suite, and give a verdict."""
