"""Tables, figures and the report page. Imports no torch."""
