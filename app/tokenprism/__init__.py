"""Tokenprism: see exactly how real tokenizers cut text."""
