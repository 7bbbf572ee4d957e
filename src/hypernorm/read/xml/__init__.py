"""Reads XML."""
