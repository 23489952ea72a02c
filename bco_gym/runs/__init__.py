"""Many episodes: their budget, jobs cut into chunks, workers, and the folder on disk."""
