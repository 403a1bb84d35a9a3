"""Pictures. Each takes an optional `ax`, returns it, and never calls `show`."""
