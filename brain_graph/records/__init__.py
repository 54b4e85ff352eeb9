"""Meetings, decisions, people and commitments: their logs, their notes, and edits both ways."""
