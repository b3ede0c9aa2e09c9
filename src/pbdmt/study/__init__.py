"""Settings, specs and the plan. Imports no torch."""
