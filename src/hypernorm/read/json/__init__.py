"""Reads JSON Lines and JSON documents."""
