"""Why a learner fails: the simplest attack that does it, and what that shows of the learner."""
