"""The one search for a learner's worst case. Every command that needs one calls `worst_case`."""
