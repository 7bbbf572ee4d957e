"""Stage 4: counts what a delivery holds, and decides whether it looks sound."""
