"""What a user's corpus is checked for: its languages, its escaping, and sides that drift apart."""
