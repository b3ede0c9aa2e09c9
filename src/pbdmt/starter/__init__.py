"""From a corpus of the user's own to a first study for it."""
