"""From the store to what users read: tables, the report and the record."""
