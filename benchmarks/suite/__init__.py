"""The benchmarks that run.py times itself."""
