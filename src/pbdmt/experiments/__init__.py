"""One file for each table, and the parts that tables share. Imports no torch."""
