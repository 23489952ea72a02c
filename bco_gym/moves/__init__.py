"""The language of moves: all that a searched attack can see and do.

Programs and policies are both written in it. Stored attacks replay through this code, so a name
here never changes its meaning, and new names go at the end of their lists.
"""
