"""The contract: loading it, checking it, and resolving it into plans."""
