"""Scoring results against labels, and one coding against another."""
