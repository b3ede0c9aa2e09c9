"""The specs that fetch, read, clean and encode the corpora of a study."""
