"""Files at URLs, and JSON APIs."""
