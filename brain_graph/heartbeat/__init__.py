"""The memory that goes into a prompt before each model call."""
