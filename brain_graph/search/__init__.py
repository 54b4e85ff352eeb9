"""Hybrid search: chunking, the keyword and vector indexes, and ranking."""
