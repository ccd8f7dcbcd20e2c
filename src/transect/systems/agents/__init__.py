"""The built-in agents: closed-book, react and ledger."""
