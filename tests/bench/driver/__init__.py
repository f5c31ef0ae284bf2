"""The driver of scripts/bench."""
