"""Renders parts as text, in colour where the stream is a terminal. See renderer.py."""
