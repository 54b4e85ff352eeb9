"""How often alerts are right, and how fast they are found."""
