"""Long-term memory for LangGraph agents that a person can open in Obsidian."""
