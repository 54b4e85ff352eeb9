"""Model steps: a prompt, a validated reply, and a deterministic fallback for when that fails."""
