"""From what a user gives (a name, a file, a class, a model) to a checked problem or player."""
