"""Speaking first: finding what deserves an alert, and deciding when to raise it unasked."""
