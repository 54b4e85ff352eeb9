"""The folder of files that is the truth: paths, the lock, durable writes, JSONL and notes."""
