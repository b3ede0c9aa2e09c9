"""One file for each training objective, and the output loss that they share."""
