"""Reading a corpus from its files, or from a binarised release, into the store."""
