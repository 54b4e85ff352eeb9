"""Meetings, decisions, commitments, people and questions: the kinds that refer to one another."""
