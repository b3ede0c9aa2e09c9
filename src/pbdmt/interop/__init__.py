"""Other toolkits' models and tokenizers: import, export, and public teachers."""
