"""What each thread and each task is in the middle of."""
