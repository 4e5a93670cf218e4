"""The measurements behind docs/figures.md. Run each from the repository's root: python -m benchmarks.NAME"""
