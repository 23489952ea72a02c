"""Many learners on many problems: suites, each learner's worst case, and how it grows."""
