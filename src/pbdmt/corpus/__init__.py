"""From files and URLs to token stores. Imports no torch."""
