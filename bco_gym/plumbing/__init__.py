"""What is not particular to the game: writing files safely, and showing progress."""
