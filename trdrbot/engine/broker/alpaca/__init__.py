"""Alpaca, reached only through its official MCP server."""
