"""What a study file may say. Most of it is also part of some spec."""
