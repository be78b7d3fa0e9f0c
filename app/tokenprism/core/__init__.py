"""Tokens, spans and what follows from them. No web, no files."""
