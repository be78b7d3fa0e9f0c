"""Bring, check, repair, extend and train tokenizers. What touches a user's file runs in the sandbox."""
