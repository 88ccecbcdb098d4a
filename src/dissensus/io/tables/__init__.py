"""Tables of labels, and formal contexts."""
