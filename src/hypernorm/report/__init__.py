"""Results, put into words and pages."""
