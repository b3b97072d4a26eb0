"""The bridge runs in the user's interpreter. The plugin carries it as text, and `start` loads it."""
