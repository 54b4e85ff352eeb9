"""Whether debates follow the history in a vault, however the question is asked."""
