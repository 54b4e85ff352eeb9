"""Where the memory meets LangChain, LangGraph and MCP: middleware, graphs, store and server."""
