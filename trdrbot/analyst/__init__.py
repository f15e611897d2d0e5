"""trdrbot as an MCP server, so that any client can be the analyst. It reads, and asks the engine to act."""
