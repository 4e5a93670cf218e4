"""Readers for the files of event cameras."""
