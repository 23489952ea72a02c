"""Learners outside the game, on a user's own system."""
