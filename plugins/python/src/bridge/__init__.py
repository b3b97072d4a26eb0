"""What runs in the user's interpreter. The plugin carries these files, and `start` loads them."""
