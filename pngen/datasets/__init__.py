"""Datasets for comparing drafting methods."""
