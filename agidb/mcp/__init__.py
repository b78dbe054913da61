"""The MCP servers: `stdio` for one assistant, `http` for a team. They use the public API only.

`tools` says what a model can do, `access` who may do it, and `server` checks each call against
both. `access` and `tokens` work without the SDK, so nothing is imported here.
"""
