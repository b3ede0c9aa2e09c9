"""One file for each table. The file's name is the table's key in a study, and its target.

Each file ends with `TABLE = TableDeclaration(...)`, and is found by listing this folder.
"""
