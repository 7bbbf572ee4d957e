"""Stage 1: where deliveries come from."""
