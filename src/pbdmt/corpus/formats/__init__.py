"""The formats in which people save corpora. An unclear file is refused, with the option to give.

To add a format, write one file with a subclass of `base.Format`, and list it in `catalogue.py`.
`tmx.py` is a short example. Formats share these modules:

- `tables` and `columns`, for rows of cells;
- `records`, for sentences that come under keys or tags;
- `markup`, for XML;
- `names`, for what a file's name says of its languages;
- `reading`, for the user's options and for what the user is told.
"""
