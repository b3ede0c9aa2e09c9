"""The models that several tables share, as specs."""
