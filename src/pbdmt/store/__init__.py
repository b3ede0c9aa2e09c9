"""Where results live, which are out of date or unused, and what earlier releases stored."""
