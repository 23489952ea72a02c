"""Many episodes: jobs cut into chunks, workers, the folder on disk, and the worst attack."""
