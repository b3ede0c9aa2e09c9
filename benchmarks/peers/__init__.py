"""Other toolkits as trainers on a CPU: one module for each, and `race`, which times them."""
